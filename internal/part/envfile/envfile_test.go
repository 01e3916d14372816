package envfile

import "testing"

func TestParse(t *testing.T) {
	got := Parse("# a comment\nEMPTY=\"\"\n" + `DISK="/dev/a\"b\\c\$d="` + "\n")
	if _, ok := got["EMPTY"]; !ok || len(got) != 2 || got["DISK"] != `/dev/a"b\c$d=` {
		t.Errorf("got %q", got)
	}
}
