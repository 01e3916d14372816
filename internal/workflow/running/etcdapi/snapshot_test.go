package etcdapi

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
)

func TestSnapshotScript(t *testing.T) {
	const old, later = "20200101T000000Z.db", "29990101T000000Z.db"
	for _, c := range []struct {
		name, etcdctl string
		// size is that of the database.
		size          int64
		before, after []string
		failure       string
	}{
		{name: "the first", etcdctl: `: >"$3"`, after: []string{"NEW"}},
		{
			name: "the oldest goes, and so does a part", etcdctl: `: >"$3"`,
			before: []string{old, "20210101T000000Z.db", "20220101T000000Z.db.part"},
			after:  []string{"20210101T000000Z.db", "NEW"},
		},
		{
			name: "the clock has gone back", etcdctl: `: >"$3"`,
			before: []string{"29980101T000000Z.db", later}, after: []string{"NEW", later},
		},
		{
			name: "a failure deletes none", etcdctl: `: >"$3.part"; printf 'log\nError: no leader\n' >&2; exit 1`,
			before: []string{old, later}, after: []string{old, later}, failure: "Error: no leader",
		},
		{name: "too little room", etcdctl: `: >"$3"`, size: 8 << 40, failure: "a snapshot needs 16777472 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			bin, folder := t.TempDir(), t.TempDir()
			write := func(path, text string) {
				if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			database := filepath.Join(bin, "db")
			write(database, "")
			if err := os.Truncate(database, c.size); err != nil {
				t.Skip("no sparse file of that size:", err)
			}
			write(filepath.Join(bin, "parbake-etcdctl"), "#!/bin/sh\n"+c.etcdctl)
			for _, name := range c.before {
				write(filepath.Join(folder, name), "")
			}

			shell := remotetest.Local{Env: []string{"PATH=" + bin + ":" + os.Getenv("PATH")}}
			path, err := shell.Run(t.Context(), remote.Script(snapshotScript, folder, database, "2"))
			if (err == nil) != (c.failure == "") || err != nil && !strings.HasSuffix(err.Error(), c.failure) {
				t.Fatalf("the error is %v", err)
			}
			entries, _ := os.ReadDir(folder)
			var names []string
			for _, entry := range entries {
				name := entry.Name()
				if info, _ := entry.Info(); filepath.Join(folder, name) == string(path) && info.Mode() == 0o600 {
					name = "NEW"
				}
				names = append(names, name)
			}
			if !slices.Equal(names, c.after) {
				t.Errorf("the folder has %q, not %q", names, c.after)
			}
		})
	}
}
