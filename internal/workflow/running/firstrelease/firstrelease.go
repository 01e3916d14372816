// Package firstrelease recognises a node that was booted before configs had a record.
// It is frozen: it describes what that release wrote, so it does not follow the compiler.
package firstrelease

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// ErrForeign is a machine that has neither a record nor the files of the first release.
var ErrForeign = errors.New("parbake did not boot this machine")

// Record makes up the record of a node that has none, and writes nothing. It has no digest.
// The first change to such a node takes a reboot.
//
// Its paths are those that are certainly parbake's. What the user's snippets wrote is not among them.
func Record(ctx context.Context, node remote.Shell) (*record.Record, error) {
	found, err := list(ctx, node)
	if err != nil {
		return nil, fmt.Errorf("cannot look for the files of the first release: %w", err)
	}
	if !found.has(everyNode) {
		return nil, fmt.Errorf("%w: it has neither %s nor %s; check its address, or image it",
			ErrForeign, record.Path, everyNode)
	}
	paths := map[string]record.Effect{}
	for file := range found {
		if slices.ContainsFunc(families, func(f family) bool { return f.owns(file, found) }) {
			paths[file] = record.Reboot
		}
	}
	for _, program := range programs(found[downloadList]) {
		paths[program] = record.Reboot
	}
	r := describe(found, paths)
	r.Version = record.Version
	r.Paths = paths
	return r, nil
}

// files holds the text of each file that a node has, as far as it was read.
type files map[string]string

func (f files) has(file string) bool {
	_, found := f[file]
	return found
}

//go:embed list.sh
var listScript string

// list reads only what tells something, and no key.
func list(ctx context.Context, node remote.Shell) (files, error) {
	listed, read := []string{"list"}, []string{"read"}
	for _, f := range families {
		if f.text == nil {
			listed = append(listed, f.patterns...)
		} else {
			read = append(read, f.patterns...)
		}
	}
	out, err := node.Run(ctx, remote.Script(listScript, slices.Concat(listed, read, telling)...))
	if err != nil {
		return nil, err
	}
	found := files{}
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 2; fields = fields[2:] {
		found[fields[0]] = fields[1]
	}
	return found, nil
}

// programs reads lines of URL SHA256 FILE, or URL SHA256 DIRECTORY/ MEMBER...
func programs(downloads string) (paths []string) {
	isBinDir := func(dir string) bool { return dir == "/opt/bin" || dir == "/usr/local/bin" }
	for line := range strings.Lines(downloads) {
		words := strings.Fields(line)
		if len(words) < 3 {
			continue
		}
		installed := []string{path.Clean(words[2])}
		for _, member := range words[3:] {
			installed = append(installed, path.Join(words[2], path.Base(member)))
		}
		for _, program := range installed {
			if isBinDir(path.Dir(program)) {
				paths = append(paths, program)
			}
		}
	}
	return paths
}
