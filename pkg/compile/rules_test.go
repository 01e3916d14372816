package compile_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parbake/parbake/internal/part/diagtest"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/rulecase"
	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
)

const ruleCases = "../../fixtures/rules"

// The tests in e2e/rules give the same cases to the real programs.
func TestRules(t *testing.T) {
	for _, kind := range rule.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			for _, c := range rulecase.Read(t, filepath.Join(ruleCases, kind.Name)) {
				t.Run(c.Name, func(t *testing.T) {
					t.Parallel()
					testRule(t, kind, c)
				})
			}
		})
	}
}

func testRule(t *testing.T, kind *rule.Kind, c rulecase.Case) {
	i := slices.IndexFunc(kind.Rules, func(r rule.Rule) bool { return r.Name == c.Rule })
	if i < 0 {
		t.Fatalf("the kind %s has no rule %s", kind.Name, c.Rule)
	}
	problems := verifytest.Problems(t, c.Wrong)
	diagtest.Expect(t, problems, c.At, cmp.Or(c.Severity, kind.Rules[i].Severity), c.Says)
	if len(problems) == 1 && problems[0].Rule != c.Rule {
		t.Errorf("the problem has another rule: %s", problems)
	}
	if problems := verifytest.Problems(t, c.Right); len(problems) > 0 {
		t.Errorf("the corrected form does not pass:\n%s", problems)
	}
}

func TestEachRuleHasACaseAndEachKindItsJudges(t *testing.T) {
	for _, kind := range rule.Kinds {
		if kind == rule.Advice {
			continue
		}
		dir := filepath.Join(ruleCases, kind.Name)
		cases := slices.Concat(rulecase.Read(t, dir), rulecase.Read(t, filepath.Join(dir, "live")))
		for _, r := range kind.Rules {
			if !slices.ContainsFunc(cases, func(c rulecase.Case) bool { return c.Rule == r.Name }) {
				t.Errorf("fixtures/rules/%s has no case of %s", kind.Name, r.Name)
			}
		}
		if _, err := os.Stat(filepath.Join("../../e2e/rules", kind.Name)); err != nil {
			t.Errorf("no real program judges the cases of %s: %v", kind.Name, err)
		}
	}
}
