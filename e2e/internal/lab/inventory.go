package lab

import (
	"strings"
	"testing"
)

// inventory prints a line for each path in the trees to which a config can write.
// It leaves out what each machine makes for itself, and asks parbake for nothing.
const inventory = `
	cd /
	own='^/etc/(machine-id|[.]ignition-result[.]json|[.]pwd[.]lock|[.]updated|(passwd|group|g?shadow|sub[ug]id)-)$'
	list() {
		find /etc/ /opt/ /usr/local/ /home/ -regextype posix-extended ! -regex "$own" "$@"
	}
	list -printf '%p %y %m %u:%g %l\n'
	accounts='/etc/(passwd|group|g?shadow)'
	list -type f ! -regex "$accounts" -print0 | xargs -0 sha256sum | awk '{ print $2, "contents", $1 }'
	# The order of accounts means nothing.
	for file in $(list -type f -regex "$accounts"); do
		echo "$file lines $(sort "$file" | sha256sum | head -c 64)"
	done`

// An Inventory has the type, mode, owner and contents of each path in /etc, /opt, /usr/local and /home.
type Inventory map[string]string

// Inventory lists the machine as it is now.
func (s *Shell) Inventory(tb testing.TB) Inventory {
	tb.Helper()
	found := Inventory{}
	for line := range strings.Lines(s.Run(tb, inventory)) {
		path, state, _ := strings.Cut(strings.TrimSpace(line), " ")
		found[path] = strings.TrimSpace(found[path] + " " + state)
	}
	return found
}

// ExpectEqual marks the test as failed for each path that differs from those of a freshly booted machine.
func (got Inventory) ExpectEqual(tb testing.TB, name string, fresh Inventory) {
	tb.Helper()
	for path, want := range fresh {
		if got[path] != want {
			tb.Errorf("%s has %s as %q, and a fresh boot as %q", name, path, got[path], want)
		}
	}
	for path, state := range got {
		if _, isFresh := fresh[path]; !isFresh {
			tb.Errorf("%s has %s as %q, and a fresh boot does not have it", name, path, state)
		}
	}
}
