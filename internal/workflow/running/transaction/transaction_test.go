package transaction

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/internal/part/handler"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// says logs a word, and what /etc/a holds at that time.
func says(word string) string { return fmt.Sprintf(`log %s "$(<"$ROOT/etc/a")"`, word) }

func action(name string) Action {
	return Action{Name: name, Do: remote.Script(says("do-" + name)), Undo: remote.Script(says("undo-" + name))}
}

func restart(name string) handler.Handler {
	return handler.Handler{Name: "restart " + name, Reset: says("reset-" + name), Run: says("run-" + name)}
}

// newSimpleNode returns a node, its files, and a change of /etc/a from old to new.
func newSimpleNode(t *testing.T) (*node, tree, *Change) {
	t.Parallel()
	n := newNode(t)
	n.write("/etc/a", "old")
	change := n.change(file("/etc/a", "new"))
	change.Handlers = []handler.Handler{restart("x")}
	return n, n.tree(), change
}

func TestTheOrderOfASwitchAndItsRevert(t *testing.T) {
	n, old, change := newSimpleNode(t)
	first := action("first")
	first.First = true
	change.Actions = []Action{action("1"), first, action("2")}
	change.Handlers = append(change.Handlers, restart("y"))
	change.Prepare = []remote.Command{remote.Script(says("prepare"))}

	n.must(Stage(t.Context(), n, change))
	n.expectCalls("prepare old")
	n.must(Switch(t.Context(), n))
	n.expectCalls("do-first old", "do-1 new", "do-2 new", "reset-x new", "reset-y new", "run-x new", "run-y new")

	n.setClock(59 * time.Second)
	n.must(n.work())
	n.expectPhase(Trial)

	n.setClock(time.Minute)
	n.must(n.work())
	n.expectCalls("undo-2 new", "undo-1 new", "undo-first old", "reset-x old", "reset-y old", "run-x old", "run-y old")
	n.expectPhase(Reverted, "no confirmation came within 60s")
	n.expectTree(old)
	n.refuses(Confirm(t.Context(), n, "new"), "gone back to its old config: no confirmation")

	n.must(Forget(t.Context(), n))
	n.expectPhase(None)
}

func TestAConfirmationLeavesOnlyTheHistory(t *testing.T) {
	n, _, change := newSimpleNode(t)
	n.write("/etc/empty/inner/x", "")
	n.write("/etc/full/x", "")
	old := n.tree()
	change.Edits = append(change.Edits, Edit{Path: n.root + "/etc/empty/inner/x", Kind: Absent})
	for _, dir := range []string{"empty/inner", "none", "full", "empty"} {
		change.Prune = append(change.Prune, n.root+"/etc/"+dir)
	}
	change.Handlers = nil
	change.Actions = []Action{{Keep: remote.Script(says("keep") + "; false")}}
	change.Note = []byte("a\x00note\n")

	n.start(change)
	state, err := Await(t.Context(), n, time.Minute)
	n.must(err)
	if state.Phase != Trial || state.From != "old" || state.To != "new" || string(state.Note) != "a\x00note\n" {
		t.Errorf("the state is %+v", state)
	}
	n.refuses(Stage(t.Context(), n, change), "another change is under way")
	n.refuses(Forget(t.Context(), n), "another change is under way")
	n.refuses(Confirm(t.Context(), n, "other"), "trying another config")

	n.must(Confirm(t.Context(), n, "new"))
	n.setClock(time.Hour)
	n.must(n.work())
	n.refuses(Revert(t.Context(), n, "too late"), "no change to take back")
	n.expectCalls("keep new")
	n.expectTree(old.with(tree{
		"/etc/a": "-rw-r--r-- new", "/etc/empty": "", "/etc/empty/inner": "", "/etc/empty/inner/x": "",
	}))
	if left, _ := os.ReadDir(n.root + "/var/lib/parbake"); len(left) != 1 {
		t.Errorf("these are left: %v", left)
	}
}

func TestTheHistoryIsBoundedAndNeverHasTheCurrentConfig(t *testing.T) {
	n, _, change := newSimpleNode(t)
	var history []string
	for i := range 100 {
		history = append(history, fmt.Sprint(i))
	}
	n.write("/var/lib/parbake/superseded", strings.Join(history, "\n")+"\n")

	for _, step := range []struct {
		from, to string
		want     []string
	}{
		{"a", "b", slices.Concat(history[1:], []string{"a"})},
		{"b", "a", slices.Concat(history[1:], []string{"b"})},
		{"a", "a", slices.Concat(history[1:], []string{"b"})},
		{"", "b", history[1:]},
	} {
		change.From, change.To = step.from, step.to
		n.start(change)
		n.must(Confirm(t.Context(), n, step.to))
		if got := n.state().Superseded; !slices.Equal(got, step.want) {
			t.Errorf("from %q to %q, the history is %q", step.from, step.to, got)
		}
	}
}

func TestAFailingHandlerReverts(t *testing.T) {
	n, old, change := newSimpleNode(t)
	broken := handler.Handler{Name: "restart z", Run: "seq 30; echo https://ops:hunter2@proxy >&2; false; log on"}
	change.Handlers = []handler.Handler{broken, restart("x")}

	n.start(change)
	n.expectCalls("reset-x new", "reset-x old", "run-x old")
	n.expectPhase(Reverted, "could not restart z:\n20\n", "30\nhttps://<hidden>@proxy\nOn the way back, the node")
	n.expectTree(old)
}

func TestAHangingHandlerReverts(t *testing.T) {
	n, old, change := newSimpleNode(t)
	change.Timeout = time.Second
	change.Handlers = []handler.Handler{{Name: "restart z", Run: `[[ $(<"$ROOT/etc/a") == old ]] || sleep infinity`}}

	n.start(change)
	n.expectPhase(Reverted, "could not restart z:\nit did not end in time")
	n.expectTree(old)
}

func TestADirectoryWithFilesIsNeverReplaced(t *testing.T) {
	n, _, change := newSimpleNode(t)
	n.write("/etc/b/c/data", "precious")
	old := n.tree()
	change.Edits = append(change.Edits, n.change(file("/etc/b", "")).Edits...)

	n.start(change)
	n.expectPhase(Reverted, "/etc/b is a directory with files in it")
	n.expectTree(old)
}

func TestGuardedFilesGoBackAndOthersStay(t *testing.T) {
	n, old, _ := newSimpleNode(t)
	stays := file("/etc/stays", "new")
	stays.Stays = true
	change := n.change(stays, Edit{Path: "/etc/a", Kind: Guarded}, Edit{Path: "/etc/b", Kind: Guarded})
	change.Actions = []Action{{
		Name:  "edit",
		First: true,
		Do:    remote.Command{Script: `tee -a "$@"; false`, Args: []string{n.root + "/etc/a", n.root + "/etc/b"}},
	}}
	change.Actions[0].Do.Input = []byte("edited\n")

	// Nothing has used the edit that stays.
	n.start(change)
	n.expectPhase(Reverted, "could not edit:\nedited")
	n.expectTree(old)

	change.Actions[0].First = false
	n.start(change)
	n.expectPhase(Reverted)
	n.expectTree(old.with(tree{"/etc/stays": "-rw-r--r-- new"}))
}

func TestAFailedStageLeavesNothing(t *testing.T) {
	n, old, change := newSimpleNode(t)
	change.Prepare = []remote.Command{remote.Script("echo the download failed >&2; false")}
	if err := Stage(t.Context(), n, change); fmt.Sprint(err) != "the download failed" {
		t.Errorf("got the error %v", err)
	}
	n.expectPhase(None)

	n.write("/test/full", "")
	for _, prepare := range [][]remote.Command{change.Prepare, nil} {
		change.Prepare = prepare
		err := Stage(t.Context(), n, change)
		want := "the disk is full: " + n.root + "/var/lib/parbake has 1 MiB free"
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got the error %v", err)
		}
		n.expectPhase(None)
		n.expectTree(old)
	}
	n.refuses(Switch(t.Context(), n), "no change is staged")
}

func TestNothingIsWrittenThroughAUsersLink(t *testing.T) {
	n, _, _ := newSimpleNode(t)
	n.must(n.bash("mkdir /etc/d; ln -s d /etc/l"))
	change := n.change(file("/etc/l/key", ""))
	n.must(Stage(t.Context(), n, change))

	n.write("/test/machine.bash", machine+`stat() { echo $((EUID + 1)); }`)
	n.refuses(Stage(t.Context(), n, change), "is behind the link "+n.root+"/etc/l")
	n.expectPhase(None)
}

func TestAStagedChangeWaits(t *testing.T) {
	n, old, change := newSimpleNode(t)
	n.must(Stage(t.Context(), n, n.change(file("/etc/other/b", "b"))))
	n.must(Stage(t.Context(), n, change))
	n.must(n.boot())
	n.expectPhase(Staged)
	n.expectCalls()
	n.must(Forget(t.Context(), n))
	n.expectTree(old)
}

func TestChangesThatAreRefused(t *testing.T) {
	for want, edit := range map[string]Edit{
		`"etc/a", which is not a clean, absolute path`: {Path: "etc/a", Kind: File},
		`"/etc/../a", which is not a clean`:            {Path: "/etc/../a", Kind: File},
		"has a NUL":                                    {Path: "/etc/a", Kind: Link, Source: "a\x00b"},
		`cannot make "/etc/a" into "pipe"`:             {Path: "/etc/a", Kind: "pipe"},
	} {
		n := &node{T: t}
		n.refuses(Stage(t.Context(), nil, &Change{Timeout: time.Minute, Edits: []Edit{edit}}), want)
	}
}
