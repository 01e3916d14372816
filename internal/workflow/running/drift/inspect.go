package drift

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/firstrelease"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/system"
)

// Found is what a node has. It holds digests of secret files, and is never printed.
type Found struct {
	// Record is that of the node's config. For a node of the first release it is made up, and has no digest.
	Record *record.Record
	// FromMemory is set on a node that was booted live. Its config is Compiler.Live's, and its reboot is a re-image.
	FromMemory bool

	answers *answers
	system  *system.Found
}

// Inspect looks at each path that the config owns, and each that the node's own config does. It writes nothing.
// On a node that equals its config, one command covers all paths.
func Inspect(ctx context.Context, node remote.Shell, wanted *Wanted) (*Found, error) {
	found, err := inspectPaths(ctx, node, wanted)
	if err != nil {
		return nil, err
	}
	if found.system, err = system.Inspect(ctx, node, wanted.forSystem(), found.Record); err != nil {
		return nil, err
	}
	found.FromMemory = found.system.FromMemory
	return found, nil
}

func inspectPaths(ctx context.Context, node remote.Shell, wanted *Wanted) (*Found, error) {
	// The first questions are those for a node that has this very config.
	found := &Found{Record: wanted.Record, answers: newAnswers()}
	questions := comparePaths(wanted, found).open
	questions[question{"read", record.Path}] = true
	err := found.answers.ask(ctx, node, questions)
	if err != nil {
		return nil, fmt.Errorf("cannot look at its files: %w", err)
	}
	if found.Record, err = ownRecord(ctx, node, found.answers); err != nil {
		return nil, err
	}
	// Answers lead to further questions, such as those about the paths of the node's own record.
	for {
		questions = comparePaths(wanted, found).open
		if len(questions) == 0 {
			return found, nil
		}
		if err := found.answers.ask(ctx, node, questions); err != nil {
			return nil, fmt.Errorf("cannot look at its files: %w", err)
		}
	}
}

func ownRecord(ctx context.Context, node remote.Shell, a *answers) (*record.Record, error) {
	const remedy = "put back the file of the config that the node runs (parbake show prints it), or re-image the node"
	text, exists := a.texts[record.Path]
	if !exists {
		return firstrelease.Record(ctx, node)
	}
	own, err := record.Parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, remedy)
	}
	for listed := range own.Paths {
		if !isCleanPath(listed) {
			return nil, fmt.Errorf("%s lists %q, which no config can own; %s", record.Path, listed, remedy)
		}
	}
	return own, nil
}

func isCleanPath(text string) bool {
	return path.IsAbs(text) && path.Clean(text) == text && !strings.Contains(text, "\x00")
}
