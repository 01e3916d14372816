package converge_test

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

// A node is a root that the real Ignition has written, in namespaces of its own, with no systemd.
type node struct {
	remote.Shell
	stop func()
}

// firstBoot gives a node as a first boot leaves it.
func firstBoot(t *testing.T, b *build) *node {
	t.Helper()
	cmd := standin.Provision(t, standin.Shape(b.wanted.Node.OS), b.ignition, "echo ready; read -r _")
	input, err := cmd.StdinPipe()
	check(t, err)
	pipe, err := cmd.StdoutPipe()
	check(t, err)
	cmd.Stderr = cmd.Stdout
	check(t, cmd.Start())
	n := &node{stop: func() {
		input.Close()
		_ = cmd.Wait() // read fails at the end of its input
	}}
	t.Cleanup(n.stop)
	output := bufio.NewReader(pipe)
	if line, _ := output.ReadString('\n'); line != "ready\n" {
		input.Close()
		rest, _ := io.ReadAll(output)
		t.Fatalf("the first boot has failed:\n%s%s", line, rest)
	}

	n.Shell = remotetest.Local{
		Prefix: []string{"nsenter", "--mount", "--pid", "--net", "--uts", "--target", strconv.Itoa(cmd.Process.Pid)},
		Env:    []string{"PATH=/run/fakes:/usr/sbin:/usr/bin", "HOME=/root"},
	}
	n.run(t, script(t, "stand-ins.sh"), mirrorAddress)
	n.publish(t, b.mirror)
	n.run(t, script(t, "first-boot.sh"))
	return n
}

func (n *node) run(t *testing.T, script string, args ...string) string {
	t.Helper()
	out, err := n.Run(t.Context(), remote.Script(script, args...))
	check(t, err)
	return string(out)
}

// publish has the node's mirror serve these files, and no others.
func (n *node) publish(t *testing.T, files map[string][]byte) {
	t.Helper()
	const script = "find /run/mirror -mindepth 1 -delete; tar -xzC /run/mirror"
	_, err := n.Run(t.Context(), remote.Command{Script: script, Input: archive(t, files)})
	check(t, err)
}

func (n *node) inspect(t *testing.T, b *build) (*drift.Found, drift.Differences) {
	t.Helper()
	found, err := drift.Inspect(t.Context(), n, b.wanted)
	check(t, err)
	return found, drift.Compare(b.wanted, found)
}

func (n *node) expectSame(t *testing.T, b *build, when string) {
	t.Helper()
	if _, differences := n.inspect(t, b); len(differences) > 0 {
		t.Fatalf("%s, the node differs from its config: %+v", when, differences)
	}
}

// stage leaves out the handlers and the reboot, which need a running system.
func (n *node) stage(t *testing.T, b *build, options drift.MendOptions) error {
	t.Helper()
	found, differences := n.inspect(t, b)
	change, err := drift.Mend(b.wanted, found, options)
	if err != nil {
		t.Fatalf("%v: %+v", err, differences)
	}
	change.Handlers, change.Reboot, change.Timeout = nil, false, time.Hour
	return transaction.Stage(t.Context(), n, change)
}

// try takes the node into the trial of a config, and then takes its mirror away.
func (n *node) try(t *testing.T, b *build, options drift.MendOptions) {
	t.Helper()
	n.publish(t, b.mirror)
	check(t, n.stage(t, b, options))
	n.publish(t, nil)
	check(t, transaction.Switch(t.Context(), n))
	n.await(t, transaction.Trial)
}

func (n *node) apply(t *testing.T, b *build) {
	t.Helper()
	n.try(t, b, drift.MendOptions{})
	check(t, transaction.Confirm(t.Context(), n, b.wanted.Record.Digest))
}

func (n *node) revert(t *testing.T) {
	t.Helper()
	check(t, transaction.Revert(t.Context(), n, "the test asks for it"))
	n.await(t, transaction.Reverted)
	check(t, transaction.Forget(t.Context(), n))
}

func (n *node) await(t *testing.T, want transaction.Phase) {
	t.Helper()
	state, err := transaction.Await(t.Context(), n, time.Minute)
	check(t, err)
	if state.Phase != want {
		t.Fatalf("the transaction is %q, and not %q: %s", state.Phase, want, state.Reason)
	}
}

// A tree has all that matters about each path.
type tree map[string]string

// unowned are the paths that differ between two first boots, or that no config owns.
var unowned = regexp.MustCompile(`^(` + strings.Join([]string{
	`/etc/\.ignition-result\.json`, // has the time of the boot
	`/etc/(passwd|shadow|group|gshadow|subuid|subgid)-`, `/etc/\.pwd\.lock`, `/etc/sub[ug]id`,
	`/var/log/(lastlog|faillog)`,
	`/root/\.ssh`,                    // the stand-in has it from Debian, without its line of tmpfiles.d
	`/var/lib/parbake(/superseded)?`, // the configs that the node has had
}, "|") + `)$`)

func (n *node) tree(t *testing.T) tree {
	t.Helper()
	all := tree{}
	for line := range strings.Lines(n.run(t, script(t, "tree.sh"))) {
		path, fact, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if !unowned.MatchString(path) {
			all[path] += fact + "; "
		}
	}
	return all
}

func (got tree) expect(t *testing.T, want tree, what string) {
	t.Helper()
	both := maps.Clone(got)
	maps.Copy(both, want)
	var report strings.Builder
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if got[path] != want[path] {
			fmt.Fprintf(&report, "\n%s\n\t got %q\n\twant %q", path, got[path], want[path])
		}
	}
	if report.Len() > 0 {
		t.Fatalf("the node is not %s:%s", what, &report)
	}
}

func script(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	check(t, err)
	return string(text)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
