package system

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/pkg/cluster"
)

//go:embed inspect.sh
var inspectScript string

// Found is what a node has. It may hold hashes of passwords, so it is never printed.
type Found struct {
	// FromMemory is set on a node that was booted live, and so forgets all at a reboot.
	FromMemory bool

	// own is the record of the config that the node runs. It has no digest on a node of the first release.
	own record.Record

	os          cluster.OS
	version     string
	machine     string
	commandLine string
	grubConfig  string
	// lacks are the devices of the wanted storage that are not there. It is asked only if own cannot tell.
	lacks    []string
	accounts accounts
}

// Inspect writes nothing. The record is the node's own.
func Inspect(ctx context.Context, node remote.Shell, wanted Wanted, own *record.Record) (*Found, error) {
	found := &Found{}
	if own != nil {
		found.own = *own
	}
	var q questions
	q.ask("file", "/usr/lib/os-release", func(text string) { found.os, found.version = parseOSRelease(text) })
	q.ask("architecture", "", func(text string) { found.machine = strings.TrimSpace(text) })
	q.ask("exists", wanted.os().LiveMark, func(yes string) { found.FromMemory = yes != "" })
	q.ask("file", "/proc/cmdline", func(text string) { found.commandLine = strings.TrimSpace(text) })
	q.ask("file", grubConfig, func(text string) { found.grubConfig = text })
	askAboutStorage(&q, wanted, found)
	askAboutAccounts(&q, wanted, found)

	if err := q.send(ctx, node); err != nil {
		return nil, fmt.Errorf("cannot inspect the system: %w", err)
	}
	return found, nil
}

// questions are those of inspect.sh, which answers all in one command.
type questions struct {
	args    []string
	readers []func(answer string)
}

// ask has read called with the answer. The calls come in the order of the questions.
func (q *questions) ask(question, subject string, read func(answer string)) {
	q.args = append(q.args, question, subject)
	q.readers = append(q.readers, read)
}

func (q *questions) send(ctx context.Context, node remote.Shell) error {
	out, err := node.Run(ctx, remote.Script(inspectScript, q.args...))
	if err != nil {
		return err
	}
	answers := strings.Split(string(out), "\x00")
	if len(answers)-1 != len(q.readers) {
		return fmt.Errorf("it gave %d answers to %d questions", len(answers)-1, len(q.readers))
	}
	for i, read := range q.readers {
		read(answers[i])
	}
	return nil
}

// parseOSRelease reads VERSION=4593.2.5 (flatcar/scripts, build_library/set_lsb_release)
// and VERSION="44.20260802.3.1 (CoreOS)" (coreos/rpm-ostree, rust/src/composepost.rs).
func parseOSRelease(text string) (os cluster.OS, version string) {
	values := parseSettings(text)
	version, _, _ = strings.Cut(values["VERSION"], " ")
	if values["ID"] == "fedora" && values["VARIANT_ID"] == "coreos" {
		return cluster.FedoraCoreOS, version
	}
	return cluster.OS(values["ID"]), version
}

// parseSettings reads lines of NAME=VALUE, with or without quotes.
func parseSettings(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[name] = strings.Trim(value, `"'`)
	}
	return values
}
