// Package mistake gives the cases of fixtures/rules to real programs.
package mistake

import (
	"regexp"
	"testing"

	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/suite"
	"github.com/parbake/parbake/internal/rulecase"
)

// A Judge runs a real program on one form of a case, and returns what the program says if it fails.
// It never asks parbake, and treats both forms alike. A fault of the bench ends the test instead.
type Judge func(*testing.T, Form) error

// A Form is a case's mistake or its correction.
type Form struct {
	Case  rulecase.Case
	Files rulecase.Files
}

// Cases returns those of one kind that this run judges.
func Cases(t *testing.T, kind string) (cases []rulecase.Case) {
	for _, c := range rulecase.Read(t, parbake.Checkout("fixtures", "rules", kind)) {
		if suite.Full || !c.Slow {
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		t.Fatalf("the kind %s has no case", kind)
	}
	return cases
}

// Each demands of every case of a kind that its judge fails on the mistake, and passes the corrected form.
func Each(t *testing.T, kind string, judges map[string]Judge) {
	for _, c := range Cases(t, kind) {
		judge := judges[c.Judge]
		if judge == nil {
			t.Fatalf("%s names the unknown judge %s", c.Name, c.Judge)
		}
		t.Run(c.Name+"/wrong", func(t *testing.T) {
			t.Parallel()
			err := judge(t, Form{Case: c, Files: c.Wrong})
			if err == nil || !regexp.MustCompile(c.Fails).MatchString(err.Error()) {
				t.Errorf("want a failure of %s that matches %q, got: %v", c.Judge, c.Fails, err)
			}
		})
		t.Run(c.Name+"/right", func(t *testing.T) {
			t.Parallel()
			if err := judge(t, Form{Case: c, Files: c.Right}); err != nil {
				t.Errorf("%s fails on the corrected form: %v", c.Judge, err)
			}
		})
	}
}
