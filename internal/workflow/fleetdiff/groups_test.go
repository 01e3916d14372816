package fleetdiff

import "testing"

func TestReplaceWord(t *testing.T) {
	if got, want := replaceWord("w1 w10 aw1 etcd:w1.local w1", "w1", "N"), "N w10 aw1 etcd:N.local N"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
