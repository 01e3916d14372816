package transaction

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestAKillAtAnyStep kills all of a node's processes before each call of a program that changes the disk.
// Left to itself, the node must then come to its old files or its new ones, and to nothing between.
func TestAKillAtAnyStep(t *testing.T) {
	stage := func(n *node, c *Change) error { return Stage(n.Context(), n, c) }
	switchOver := func(n *node, _ *Change) error { return Switch(n.Context(), n) }
	confirm := func(n *node, _ *Change) error { return Confirm(n.Context(), n, "new") }
	forget := func(n *node, _ *Change) error { return Forget(n.Context(), n) }
	timeOut := func(n *node, _ *Change) error { n.setClock(time.Hour); return n.work() }
	boot := func(n *node, _ *Change) error { return n.boot() }

	// The last part of each story is the one that is killed.
	for name, story := range map[string][]func(*node, *Change) error{
		"stage":    {stage},
		"forget":   {stage, forget},
		"switch":   {stage, switchOver},
		"confirm":  {stage, switchOver, confirm},
		"revert":   {stage, switchOver, timeOut},
		"recovery": {stage, switchOver, boot},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNode(t)
			n.must(n.bash("umask 022; cd /etc; mkdir d e; echo 1 | tee a d/x >e/x; ln -s d l"))
			change := n.change(
				file("/etc/a", "2"),
				Edit{Path: "/etc/d", Kind: Directory, Mode: 0o700},
				Edit{Path: "/etc/e/x", Kind: Absent},
				Edit{Path: "/etc/e", Kind: Link, Source: "d"},
				Edit{Path: "/etc/l", Kind: Absent},
				file("/etc/l/x", "2"),
			)
			old := n.tree()
			changed := old.with(tree{
				"/etc/a": "-rw-r--r-- 2", "/etc/d": "drwx------", "/etc/e": "-> d", "/etc/e/x": "",
				"/etc/l": "drwxr-xr-x", "/etc/l/x": "-rw-r--r-- 2",
			})

			last := len(story) - 1
			for _, part := range story[:last] {
				n.must(part(n, change))
			}
			restore := n.snapshot()
			for steps := 0; n.killsAfter(steps, func() error { return story[last](n, change) }); steps++ {
				// Only a confirmation that has been recorded keeps the new files.
				want, history := old, 0
				if name == "confirm" && n.state().Phase != Trial {
					want, history = changed, 1
				}
				again := n.snapshot()
				for _, powerCut := range []bool{true, false} {
					n.recover(powerCut, name == "recovery")
					if !maps.Equal(n.tree(), want) || len(n.state().Superseded) != history {
						n.expectTree(want)
						t.Fatalf("after %d steps, with a power cut %t, the state is %+v", steps, powerCut, n.state())
					}
					if powerCut {
						again()
					}
				}
				restore()
			}
		})
	}
}

// killsAfter lets the node take that many steps, and reports whether it wanted more.
func (n *node) killsAfter(steps int, act func() error) bool {
	n.write("/test/fuse", fmt.Sprintln(steps))
	err := act()
	left, _ := strconv.Atoi(strings.TrimSpace(n.take("/test/fuse")))
	if left >= 0 {
		n.must(err)
		if steps == 0 {
			n.Fatal("there was no step to kill")
		}
	}
	return left < 0
}

// recover leaves the node alone for long, and then clears a transaction that never began or has ended.
func (n *node) recover(powerCut, booting bool) {
	switch {
	case powerCut:
		n.bootUntilItStays()
	case booting:
		n.take("/test/calls")
		n.must(n.bash("bash /var/lib/parbake/apply/transaction.sh boot"))
		if strings.Contains(n.take("/test/calls"), reboot) {
			n.bootUntilItStays()
		}
	default:
		// The first run may begin the switch, and with it the timeout.
		for _, now := range []time.Duration{2 * time.Hour, 3 * time.Hour} {
			n.setClock(now)
			n.must(n.work())
		}
	}
	if state := n.state(); strings.Contains(state.Reason, "On the way back") {
		n.Errorf("the revert had a failure: %s", state.Reason)
	}
	n.must(Forget(n.Context(), n))
}

// bootUntilItStays boots the node, and again as often as it asks for that.
func (n *node) bootUntilItStays() (reboots int) {
	for ; reboots < 5; reboots++ {
		n.take("/test/calls")
		n.must(n.boot())
		if !strings.Contains(n.take("/test/calls"), reboot) {
			return reboots
		}
	}
	n.Fatal("the node goes on rebooting")
	return reboots
}

// snapshot returns a function that makes the node as it is now.
func (n *node) snapshot() (restore func()) {
	saved := n.TempDir() + "/root"
	n.must(exec.Command("cp", "-a", n.root, saved).Run())
	return func() {
		n.must(os.RemoveAll(n.root))
		n.must(exec.Command("cp", "-a", saved, n.root).Run())
	}
}
