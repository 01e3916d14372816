package rule_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/rule"
)

var regenerate = flag.Bool("regenerate", false, "write docs/rules.md")

//go:generate go test . -run TestManualIsCurrent -regenerate

const introduction = `<!-- Edit internal/part/rule, not this page, and run: go generate ./internal/part/rule -->

# Rules

A message ends with the name of its rule, such as ` + "`[path-read-only]`" + `. This page lists them all.
[Checks](checks.md) explains when they run, how a problem is graded, and how to silence a warning.
`

func TestManualIsCurrent(t *testing.T) {
	const path = "../../../docs/rules.md"
	var page strings.Builder
	page.WriteString(introduction)
	cell := strings.NewReplacer("|", `\|`).Replace
	for _, kind := range rule.Kinds {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n", kind.Title, kind.About)
		page.WriteString("| Rule | Severity | The input has | What would happen |\n|---|---|---|---|\n")
		for _, r := range kind.Rules {
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", r.Name, r.Severity, cell(r.Finds), cell(r.Effect))
		}
	}
	if *regenerate {
		if err := os.WriteFile(path, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != page.String() {
		t.Errorf("%s is stale; run: go generate ./internal/part/rule", path)
	}
}

func TestNamesAreDistinctAndPlain(t *testing.T) {
	plain := regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)+$`)
	names := rule.Names()
	for i, name := range names {
		if !plain.MatchString(name) || slices.Contains(names[:i], name) {
			t.Errorf("%q is not a new name of lower-case words and hyphens", name)
		}
	}
}
