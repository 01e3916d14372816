package cluster_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
)

func TestSaveKeepsWhatAnotherCommandSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cluster.yaml")
	const text = "{version: 1, name: demo, os: flatcar, nodes: [{name: cp1, ip: 192.0.2.11, roles: control-plane}]}"
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	read := func() *cluster.Lock {
		c, problems := cluster.Load(path)
		if c == nil {
			t.Fatal(problems)
		}
		return c.Lock
	}
	first := read()
	first.OSVersions = map[string]string{"moved": "1.0.0", "dropped": "1.0.0", "kept": "1.0.0"}
	if err := first.Save(); err != nil {
		t.Fatal(err)
	}

	mover, adder, rival := read(), read(), read()
	mover.OSVersions["moved"] = "2.0.0"
	adder.OSVersions["added"] = "1.0.0"
	delete(adder.OSVersions, "dropped")
	rival.OSVersions["moved"] = "3.0.0"
	if err := errors.Join(mover.Save(), adder.Save()); err != nil {
		t.Fatal(err)
	}
	if err := rival.Save(); err == nil || !strings.Contains(err.Error(), "has changed osVersions.moved") {
		t.Errorf("a contradiction gave %v", err)
	}
	want := map[string]string{"moved": "2.0.0", "added": "1.0.0", "kept": "1.0.0"}
	if got := read().OSVersions; !maps.Equal(got, want) {
		t.Errorf("the lock holds %v, want %v", got, want)
	}
}
