package butane_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/butane"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func storageOf(t *testing.T, dir, snippet string) types.Storage {
	t.Helper()
	doc, _ := yamldoc.Parse("site.bu", []byte(snippet))
	config, problems := butane.Translate(doc, []byte(snippet), platform.Of("fcos"), dir)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return config.Storage
}

func TestATreeIsWhatItsEntriesWouldBe(t *testing.T) {
	dir := rulecase.Files{"app/a": "a", "app/own": "own", "app/sub/b": "b"}.Write(t)
	if err := os.Symlink("a", filepath.Join(dir, "app", "link")); err != nil {
		t.Fatal(err)
	}
	for name, row := range map[string]struct{ tree, entries string }{
		"owner and modes": {
			tree: `
  files: [{path: /etc/app/own, user: {id: 7}}]
  trees: [{local: app, path: /etc/app, user: {name: core}, group: {id: 5}, file_mode: 0640, dir_mode: 0750}]`,
			entries: `
  files:
    - {path: /etc/app/own, user: {id: 7}, mode: 0640, contents: {inline: own}}
    - {path: /etc/app/a, user: {name: core}, group: {id: 5}, mode: 0640, contents: {inline: a}}
    - {path: /etc/app/sub/b, user: {name: core}, group: {id: 5}, mode: 0640, contents: {inline: b}}
  directories:
    - {path: /etc/app, user: {name: core}, group: {id: 5}, mode: 0750}
    - {path: /etc/app/sub, user: {name: core}, group: {id: 5}, mode: 0750}
  links: [{path: /etc/app/link, user: {name: core}, group: {id: 5}, target: a}]`,
		},
		"only the files' mode": {
			tree: `
  files: [{path: /etc/app/own, mode: 0444}]
  trees: [{local: app, path: /etc/app, file_mode: 384}]`,
			entries: `
  files:
    - {path: /etc/app/own, mode: 0444, contents: {inline: own}}
    - {path: /etc/app/a, mode: 0600, contents: {inline: a}}
    - {path: /etc/app/sub/b, mode: 0600, contents: {inline: b}}
  links: [{path: /etc/app/link, target: a}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := storageOf(t, dir, "variant: fcos\nversion: 1.7.0\nstorage:"+row.tree)
			if want := storageOf(t, dir, "storage:"+row.entries); !reflect.DeepEqual(got, want) {
				t.Errorf("got\n%+v\nwant\n%+v", got, want)
			}
		})
	}
}

func TestRefusesABadTree(t *testing.T) {
	tree := func(keys, want string) verifytest.Row {
		return fcos("1.7.0", "storage: {trees: [{local: ., path: /etc/app, "+keys+"}]}", want)
	}
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"misspelt key":   tree("▸file_mod: 0644", `did you mean "file_mode"?`),
		"misspelt owner": tree("user: {▸nam: core}", `did you mean "name"?`),
		"decimal mode":   tree("file_mode: ▸644", "write 0644"),
		"not a mode":     tree("dir_mode: ▸rwx", "expected a mode"),
		"setgid":         tree("dir_mode: ▸02775", "needs Ignition spec 3.6.0"),
		"name and ID": fcos("1.7.0", "storage: {trees: [▸{local: ., user: {id: 1, name: core}}]}",
			"cannot set both id and name"),
		"its own folder": fcos("1.7.0",
			"storage: {directories: [{path: /etc/app}], trees: [▸{local: ., path: /etc/app, dir_mode: 0700}]}",
			"makes /etc/app itself"),
	})
}
