package running_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
)

// applyWithNoLeak runs an apply that gives a member of etcd new keys. It then looks for them in apply's output,
// in the member's journal, and in the command lines that it has seen meanwhile, here and on the machines.
func (s *site) applyWithNoLeak(t *testing.T, member *lab.Machine, flags ...string) {
	t.Helper()
	done := make(chan struct{})
	commandLines := make(chan string, 1)
	go func() { commandLines <- watchCommandLines(done) }()
	output := func() string {
		defer close(done)
		return s.Apply(t, flags...).Output()
	}()

	places := map[string]string{
		"apply's output": output,
		"a command line": <-commandLines,
		"the journal":    member.Run(t, "journalctl --sync; journalctl --all --output=export"),
	}
	for place, text := range places {
		if place != "apply's output" && !strings.Contains(text, "parbake-apply") {
			t.Errorf("%s does not show the change, so it would not show a key either", place)
		}
	}
	// The first line of each is much the same for all keys of its kind.
	const keys = memberDir + "/member-key.pem /etc/ssh/ssh_host_ed25519_key"
	const secretLines = `sed -s '1,2d; $d' ` + keys + ` | grep -E '.{40}'`
	for _, line := range strings.Fields(member.Run(t, secretLines)) {
		for place, text := range places {
			if strings.Contains(text, line) {
				t.Errorf("a key of %s is in %s", member.Name(), place)
			}
		}
	}
}

// watchCommandLines samples all processes. It misses the shortest, but not ssh, sudo or a script.
func watchCommandLines(done <-chan struct{}) string {
	seen := map[string]bool{}
	for {
		paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range paths {
			line, _ := os.ReadFile(path) // The process may have ended.
			seen[string(line)] = true
		}
		select {
		case <-done:
			return strings.Join(slices.Collect(maps.Keys(seen)), "\n")
		case <-time.After(20 * time.Millisecond):
		}
	}
}
