package state_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/workflow/netboot/state"
)

func TestOpenRefusesWhatItCannotTrust(t *testing.T) {
	for name, test := range map[string]struct{ file, contents, want string }{
		"a cut record":    {"machines/w1.json", `{"node": "w`, "w1.json is damaged"},
		"an empty record": {"machines/w1.json", `{}`, "w1.json is damaged"},
		"a bad MAC":       {"machines/w1.json", `{"node": "w1", "macs": ["zz"]}`, `"zz" is not a MAC`},
		"no key":          {"server.json", `{"version": 1, "cluster": "demo"}`, "no key"},
		"a newer version": {"server.json", `{"version": 2}`, "has version 2"},
		"another cluster": {
			"server.json", `{"version": 1, "cluster": "prod", "key": "k"}`, `belongs to cluster "prod"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, test.file)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(test.contents), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := state.Open(dir, "demo"); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
			if after, _ := os.ReadFile(path); string(after) != test.contents {
				t.Errorf("the file was replaced by %s", after)
			}
		})
	}
}

func TestOneServerAtATimeAndAPrivateKey(t *testing.T) {
	dir := t.TempDir()
	first, err := state.Open(dir, "demo")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := state.Open(dir, "demo"); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second Open gave %v", err)
	}
	first.Close()
	second, err := state.Open(dir, "demo")
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if second.Key != first.Key || second.Key == state.InMemory().Key {
		t.Error("the key must be random, and must last")
	}
	if info, err := os.Stat(filepath.Join(dir, "server.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("server.json: %v, %v", info, err)
	}
}

func TestGitDoesNotAddTheKey(t *testing.T) {
	t.Chdir(t.TempDir())
	if printed, err := exec.Command("git", "init", "--quiet").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	for _, folder := range []string{"a new folder", "one that has lost its .gitignore"} {
		store, err := state.Open("state", "demo")
		if err != nil {
			t.Fatal(err)
		}
		store.Close()
		if err := exec.Command("git", "check-ignore", "state/server.json").Run(); err != nil {
			t.Errorf("in %s, git does not ignore the key: %v", folder, err)
		}
		if err := os.Remove("state/.gitignore"); err != nil {
			t.Fatal(err)
		}
	}
}
