package units_test

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

var update = flag.Bool("update", false, "rewrite the table of directives")

func TestDirectivesAreThoseOfSystemd(t *testing.T) {
	root := standin.Root(t, standin.Flatcar)
	dump, err := exec.Command("chroot", root, "/usr/lib/systemd/systemd", "--dump-configuration-items").Output()
	if err != nil {
		t.Fatal(err)
	}
	want := tableOf(string(dump))
	file := parbake.Checkout("pkg/compile/internal/verify/units/unitfile/directives.txt")
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(file); err != nil || string(got) != want {
		t.Errorf("%s is not what systemd prints (%v); run this test with -update", file, err)
	}
}

// tableOf turns sections of KEY=TYPE into lines of KEY TYPE SECTION... The type of a list ends with three dots.
func tableOf(dump string) string {
	sections := map[string][]string{}
	var section string
	for line := range strings.Lines(dump) {
		line = strings.TrimSpace(line)
		key, takes, isKey := strings.Cut(line, "=")
		if !isKey {
			section = strings.Trim(line, "[]")
			continue
		}
		if first, _, isList := strings.Cut(takes, " "); isList {
			takes = first + "..."
		}
		sections[key+" "+takes] = append(sections[key+" "+takes], section)
	}
	var table strings.Builder
	for _, directive := range slices.Sorted(maps.Keys(sections)) {
		table.WriteString(directive + " " + strings.Join(sections[directive], " ") + "\n")
	}
	return table.String()
}
