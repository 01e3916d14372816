package namelist

import (
	"strings"
	"testing"
)

func TestSome(t *testing.T) {
	for _, test := range []struct {
		names string
		limit int
		want  string
	}{
		{"w10 w9 w11 w8 cp1 spot", 8, "cp1, spot, w[8-11]"},
		{"w1 w2 w3", 8, "w1, w2, w3"},
		{"w08 w09 w10 w11 w13", 8, "w[08-11], w13"},
		{"r1n1.dc2 r1n2.dc2 r1n3.dc2 r1n4.dc2 r2n5.dc2", 8, "r1n[1-4].dc2, r2n5.dc2"},
		{"a b c1 c2 c3 c4 d e", 3, "a, b, c[1-4] and 2 more"},
		{"n99999999999999999999 n1", 8, "n1, n99999999999999999999"},
	} {
		names := Sorted(strings.Fields(test.names))
		if got := Some(names, test.limit); got != test.want {
			t.Errorf("%s: got %q, want %q", test.names, got, test.want)
		}
	}
}
