package transaction

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
)

//go:embed testdata/machine.bash
var machine string

// tools are the only real programs that the scripts can reach. They act on nothing but their arguments.
var tools = strings.Fields(`
	bash cat chmod chown cp find flock ln mkdir mkfifo mv readlink rm rmdir seq sleep stat tail tee timeout`)

const systemctl = `#!/usr/bin/env bash
log systemctl "${@/%parbake-apply-*/WORKER}"
[[ ! -e $ROOT/test/systemctl-fails ]]
`

// bin is the scripts' whole PATH.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "bin"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	err = os.WriteFile(bin+"/systemctl", []byte(systemctl), 0o755)
	for _, name := range tools {
		path, missing := exec.LookPath(name)
		err = errors.Join(err, missing, os.Symlink(path, bin+"/"+name))
	}
	if err != nil {
		log.Panic(err)
	}
	m.Run()
}

// absolutePath matches the first name of each absolute path that the scripts use, and the character before it.
var absolutePath = regexp.MustCompile(`([^\w./}*]|^)(/(?:etc|proc|run|sys|var)\b)`)

// A node runs the real scripts in a folder that stands for its root. The test plays its systemd and its clock.
type node struct {
	*testing.T
	root string
}

func newNode(t *testing.T) *node {
	root, err := filepath.EvalSymlinks(t.TempDir())
	n := &node{t, root}
	n.must(err)
	for _, dir := range []string{"/etc/systemd/system", "/var/lib", "/run", "/proc", "/test"} {
		n.must(os.MkdirAll(n.root+dir, 0o755))
	}
	n.write("/test/machine.bash", machine)
	n.setClock(0)
	return n
}

func (n *node) must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

func (n *node) refuses(err error, text string) {
	n.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		n.Fatalf("got the error %v, want one with %q", err, text)
	}
}

// Run implements remote.Shell.
func (n *node) Run(ctx context.Context, c remote.Command) ([]byte, error) {
	inside := func(text string) string { return absolutePath.ReplaceAllString(text, "${1}"+n.root+"${2}") }
	c.Script = inside(c.Script)
	if len(c.Args) > 1 && c.Args[0] == "stage" {
		c.Args = []string{"stage", inside(c.Args[1]), c.Args[2]}
	}
	env := []string{"PATH=" + bin, "ROOT=" + n.root, "BASH_ENV=" + n.root + "/test/machine.bash"}
	return remotetest.Local{Env: env}.Run(ctx, c)
}

func (n *node) bash(script string) error {
	_, err := n.Run(n.Context(), remote.Script(script))
	return err
}

func (n *node) write(path, text string) {
	n.must(os.MkdirAll(filepath.Dir(n.root+path), 0o755))
	n.must(os.WriteFile(n.root+path, []byte(text), 0o644))
}

// take returns a file's text, if any, and removes the file.
func (n *node) take(path string) string {
	data, err := os.ReadFile(n.root + path)
	if err == nil {
		n.must(os.Remove(n.root + path))
	}
	return string(data)
}

func (n *node) setClock(d time.Duration) {
	n.write("/proc/uptime", fmt.Sprintf("%.2f 0.00\n", d.Seconds()))
}

// work runs the unit that was last given to systemd-run, until it ends or begins to wait.
func (n *node) work() error { return n.bash("run_worker") }

// boot forgets what a boot does, and runs the unit of the transaction if it is enabled.
func (n *node) boot() error { return n.bash("power_on") }

func (n *node) state() *State {
	n.Helper()
	state, err := Read(n.Context(), n)
	n.must(err)
	return state
}

func (n *node) expectPhase(want Phase, reason ...string) {
	n.Helper()
	state := n.state()
	if state.Phase != want {
		n.Fatalf("the phase is %q, want %q; the reason is %q", state.Phase, want, state.Reason)
	}
	for _, text := range reason {
		if !strings.Contains(state.Reason, text) {
			n.Errorf("the reason %q lacks %q", state.Reason, text)
		}
	}
}

// expectCalls checks what the scripts of the change and systemctl have logged since the last check.
func (n *node) expectCalls(want ...string) {
	n.Helper()
	got := strings.TrimSuffix(n.take("/test/calls"), "\n")
	if want := strings.Join(want, "\n"); got != want {
		n.Errorf("got the calls\n%s\nwant\n%s", got, want)
	}
}

// start stages a change and switches to it.
func (n *node) start(change *Change) {
	n.Helper()
	n.must(Stage(n.Context(), n, change))
	n.must(Switch(n.Context(), n))
}

// A tree describes each path below /etc.
type tree map[string]string

func (n *node) tree() tree {
	found := tree{}
	n.must(filepath.Walk(n.root+"/etc", func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		text := info.Mode().String()
		if target, err := os.Readlink(path); err == nil {
			text = "-> " + target
		} else if data, err := os.ReadFile(path); err == nil {
			text += " " + string(data)
		}
		found[strings.TrimPrefix(path, n.root)] = text
		return nil
	}))
	return found
}

func (n *node) expectTree(want tree) {
	n.Helper()
	got := n.tree()
	for path := range got.with(want) {
		if got[path] != want[path] {
			n.Errorf("%q is %q, want %q", path, got[path], want[path])
		}
	}
}

// change returns a change from the digest old to the digest new, with its paths moved into the node.
func (n *node) change(edits ...Edit) *Change {
	c := &Change{From: "old", To: "new", Timeout: time.Minute}
	for _, e := range edits {
		e.Path = n.root + e.Path
		if e.Kind == Copy || e.Kind == HardLink {
			e.Source = n.root + e.Source
		}
		c.Edits = append(c.Edits, e)
	}
	return c
}

func file(path, text string) Edit {
	return Edit{Path: path, Kind: File, Mode: 0o644, Contents: []byte(text)}
}
