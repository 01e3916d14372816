package osrelease_test

import (
	"testing"

	"github.com/parbake/parbake/internal/workflow/osrelease"
)

func TestOnlyAnExactTargetGoesBack(t *testing.T) {
	pin := osrelease.Target{Version: "4081.3.10"}
	exact := osrelease.Target{Version: "4081.3.10", Exact: true}
	for _, test := range []struct {
		target  osrelease.Target
		running string
		want    bool
	}{
		{osrelease.Target{}, "4081.3.9", false},
		{pin, "4081.3.9", true},
		{pin, "4081.3.10", false},
		{pin, "4593.2.5", false},
		{exact, "4593.2.5", true},
		{exact, "4081.3.10+2026-01-01", false},
	} {
		if got := test.target.Replaces(test.running); got != test.want {
			t.Errorf("%+v on %s: got %t", test.target, test.running, got)
		}
	}
}
