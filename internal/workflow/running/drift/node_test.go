package drift

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/internal/part/downloads"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
)

// These tests show what is decided about a node. That a node then equals a fresh one is for e2e/converge to show.

const (
	keyOne = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
	keyTwo = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC"
)

// A config is keys of a cluster file, and a snippet.
type config struct{ settings, node, snippet string }

func (c config) wanted(t *testing.T) *Wanted {
	t.Helper()
	dir := t.TempDir()
	if c.node == "" {
		c.node = "name: n1, roles: [etcd, worker], ip: 192.0.2.11"
	}
	const head = "version: 1\nname: test\nos: flatcar\nflannel: {mode: docker}\n"
	text := head + "nodes: [{" + c.node + "}]\n" + c.settings + "\n"
	if c.snippet != "" {
		text += "butane: [a.bu]\n"
		check(t, os.WriteFile(filepath.Join(dir, "a.bu"), []byte(c.snippet), 0o600))
	}
	parsed, problems := cluster.Parse(filepath.Join(dir, "cluster.yaml"), []byte(text))
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	compiler, problems := compile.New(parsed, nil)
	if compiler == nil {
		t.Fatal(problems)
	}
	compiled, problems := compiler.Compile(parsed.Nodes[0])
	if compiled == nil {
		t.Fatal(problems)
	}
	wanted, err := Want(parsed, parsed.Nodes[0], compiled)
	check(t, err)
	return wanted
}

// A node is a folder in which the real look.sh runs. It is said to be root's, since a test cannot give files away.
type node struct {
	t    *testing.T
	root string
	// owners has USER:GROUP for each path that is not root's.
	owners   map[string]string
	commands int
}

// boot gives a Flatcar node that has had a config's change made to it, from nothing.
func boot(t *testing.T, wanted *Wanted) *node {
	n := &node{t: t, root: t.TempDir(), owners: map[string]string{}}
	n.write("/etc/passwd", "root:x:0:0::/root:/bin/bash\ncore:x:500:500::/home/core:/bin/bash\n")
	n.write("/usr/share/flatcar/etc/hosts", "127.0.0.1 localhost\n")
	n.write("/etc/parbake/node.json", `{"version": 1}`)
	for _, s := range comparePaths(wanted, n.inspect(wanted)).steps {
		for _, e := range s.edits {
			n.edit(e)
		}
	}
	for _, line := range downloads.Parse(string(wanted.Contents(downloads.ListPath))) {
		check(t, os.Chtimes(n.root+line.Stamp(), time.Time{}, time.Now().Add(time.Minute)))
	}
	n.commands = 0
	return n
}

func (n *node) edit(e transaction.Edit) {
	at := n.root + e.Path
	check(n.t, os.MkdirAll(path.Dir(at), 0o755))
	if e.User != "" && e.User+e.Group != "rootroot" {
		n.owners[e.Path] = e.User + ":" + e.Group
	}
	switch e.Kind {
	case transaction.Link:
		check(n.t, os.Symlink(e.Source, at))
		return
	case transaction.Directory:
		check(n.t, os.MkdirAll(at, 0o755))
	case transaction.Copy:
		e.Mode = 0o755
		fallthrough
	default:
		n.write(e.Path, string(e.Contents))
	}
	check(n.t, os.Chmod(at, e.Mode))
}

func (n *node) write(at, text string) {
	check(n.t, os.MkdirAll(path.Dir(n.root+at), 0o755))
	check(n.t, os.WriteFile(n.root+at, []byte(text), 0o644))
}

// byHand runs a script in the folder.
func (n *node) byHand(script string) {
	_, err := remotetest.Local{}.Run(n.t.Context(), remote.Script(`cd "$1"; `+script, n.root))
	check(n.t, err)
}

func (n *node) Run(ctx context.Context, c remote.Command) ([]byte, error) {
	if c.Script != lookScript {
		n.t.Fatal("the test's node runs only look.sh")
	}
	n.commands++
	for i, question := range c.Args {
		c.Args[i] = strings.Replace(question, ":", ":"+n.root, 1)
	}
	out, err := remotetest.Local{}.Run(ctx, c)
	fields := strings.Split(strings.ReplaceAll(string(out), n.root, ""), "\x00")
	for i := range fields {
		if fields[i] == "file" {
			user, group, isGiven := strings.Cut(n.owners[fields[i+1]], ":")
			copy(fields[i+4:], []string{"0", "0", "root", "root"})
			if isGiven {
				copy(fields[i+4:], []string{user, group, user, group})
			}
		}
	}
	return []byte(strings.Join(fields, "\x00")), err
}

func (n *node) inspect(wanted *Wanted) *Found {
	n.t.Helper()
	found, err := inspectPaths(n.t.Context(), n, wanted)
	check(n.t, err)
	return found
}

// compare leaves out what the package system finds.
func (n *node) compare(wanted *Wanted) *comparison {
	n.t.Helper()
	return compareWith(wanted, n.inspect(wanted), nil)
}

func lines(all Differences) string {
	var text strings.Builder
	for _, d := range all {
		line := fmt.Sprintf("%s %s %s: %s", d.Effect, d.How, d.Name, d.Detail)
		text.WriteString(strings.TrimSuffix(line, ": ") + "\n")
	}
	return strings.TrimSpace(text.String())
}

func editsOf(change *transaction.Change) map[string]transaction.Edit {
	edits := map[string]transaction.Edit{}
	for _, e := range change.Edits {
		edits[e.Path] = e
	}
	return edits
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
