package transaction

import (
	"io/fs"
	"maps"
	"testing"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

const oddName = "/etc/-a b\n'\"$(x)*\\n\x01\x7f\xff&/-n\n"

var editCases = map[string]struct {
	before string
	edits  []Edit
	// after has the paths that change. An empty text is a path that goes.
	after tree
}{
	"files": {
		before: "echo 1 >a; echo 1 >b",
		edits: []Edit{
			file("/etc/a", "2"),
			{Path: "/etc/b", Kind: Absent},
			{Path: "/etc/none/none", Kind: Absent},
			{Path: "/etc/c/d/e", Kind: File, Mode: 0o4750},
		},
		after: tree{
			"/etc/a": "-rw-r--r-- 2", "/etc/b": "",
			"/etc/c": "drwxr-xr-x", "/etc/c/d": "drwxr-xr-x", "/etc/c/d/e": "urwxr-x--- ",
		},
	},
	"odd names and bytes": {
		edits: []Edit{file(oddName, "\x00\\c%s\x01\x7f\xff\n\n"), {Path: "/etc/l", Kind: Link, Source: "-f \n"}},
		after: tree{
			oddName[:len(oddName)-4]: "drwxr-xr-x",
			oddName:                  "-rw-r--r-- \x00\\c%s\x01\x7f\xff\n\n",
			"/etc/l":                 "-> -f \n",
		},
	},
	"links": {
		before: "mkdir d; echo 1 >f; ln -s d a; ln -s f b; ln -s none c; ln -s d gone",
		edits: []Edit{
			{Path: "/etc/a", Kind: Link, Source: "f"},
			file("/etc/b", "2"),
			file("/etc/c", "2"),
			{Path: "/etc/gone", Kind: Absent},
		},
		after: tree{"/etc/a": "-> f", "/etc/b": "-rw-r--r-- 2", "/etc/c": "-rw-r--r-- 2", "/etc/gone": ""},
	},
	"directories": {
		before: "mkdir -m 2750 a empty full; echo 1 >full/x",
		edits: []Edit{
			{Path: "/etc/a", Kind: Directory, Mode: 0o700},
			{Path: "/etc/b", Kind: Directory, Mode: fs.ModeSticky | 0o777},
			{Path: "/etc/empty", Kind: Absent},
			{Path: "/etc/full", Kind: Absent},
		},
		after: tree{"/etc/a": "drwx------", "/etc/b": "dtrwxrwxrwx", "/etc/empty": ""},
	},
	"a file becomes a parent": {
		before: "echo 1 >a",
		edits:  []Edit{file("/etc/a/x", "2"), {Path: "/etc/a", Kind: Absent}},
		after:  tree{"/etc/a": "drwxr-xr-x", "/etc/a/x": "-rw-r--r-- 2"},
	},
	"a link becomes a directory": {
		before: "mkdir d; echo 1 >d/x; ln -s d a",
		edits:  []Edit{file("/etc/a/x", "2"), {Path: "/etc/a", Kind: Directory, Mode: 0o750}},
		after:  tree{"/etc/a": "drwxr-x---", "/etc/a/x": "-rw-r--r-- 2"},
	},
	"a directory becomes a link": {
		before: "mkdir -p a/b/ d/b; chmod 750 a; echo 1 >a/b/x; echo other >d/b/x",
		edits:  []Edit{{Path: "/etc/a", Kind: Link, Source: "d"}, {Path: "/etc/a/b/x", Kind: Absent}},
		after:  tree{"/etc/a": "-> d", "/etc/a/b": "", "/etc/a/b/x": ""},
	},
	"copies": {
		before: "mkdir bin; echo 1 | tee bin/a bin/other gone >vendor; chmod 600 vendor",
		edits: []Edit{
			{Path: "/etc/bin", Kind: Copy, Source: Scratch + "/bin"},
			{Path: "/etc/copy", Kind: Copy, Source: "/etc/vendor"},
			{Path: "/etc/hard", Kind: HardLink, Source: "/etc/open"},
			{Path: "/etc/open", Kind: Copy, Source: "/etc/vendor", Mode: 0o644},
			{Path: "/etc/gone", Kind: Copy, Source: "/etc/none"},
		},
		after: tree{
			"/etc/bin/a": "-rwxr-xr-x 2\n", "/etc/bin/.l": "-> a", "/etc/copy": "-rw------- 1\n", "/etc/gone": "",
			"/etc/open": "-rw-r--r-- 1\n", "/etc/hard": "-rw-r--r-- 1\n",
		},
	},
}

func TestEditsAreMadeAndTakenBack(t *testing.T) {
	for name, c := range editCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNode(t)
			n.must(n.bash("umask 022; cd /etc\n" + c.before))
			change := n.change(c.edits...)
			change.Prepare = []remote.Command{
				remote.Script(`mkdir "$1"; cd "$1"; echo 2 >a; chmod 755 a; ln -s a .l`, n.root+Scratch+"/bin"),
			}
			old := n.tree()

			n.start(change)
			n.expectPhase(Trial)
			n.must(Revert(t.Context(), n, "it is a test"))
			n.must(n.work())
			n.expectPhase(Reverted)
			if reason := n.state().Reason; reason != "it is a test" {
				t.Errorf("the reason is %q", reason)
			}
			n.expectTree(old)

			n.start(change)
			n.must(Confirm(t.Context(), n, "new"))
			n.expectPhase(None)
			n.expectTree(old.with(c.after))
		})
	}
}

func (t tree) with(changes tree) tree {
	result := maps.Clone(t)
	maps.Copy(result, changes)
	maps.DeleteFunc(result, func(_, text string) bool { return text == "" })
	return result
}
