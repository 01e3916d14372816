// Package rule names each kind of problem that parbake looks for. The manual's list of rules is made from it.
//
// A name is part of the cluster file's format, since the key silence takes it. So a rule is never renamed.
package rule

import (
	"fmt"

	"github.com/parbake/parbake/pkg/diag"
)

// A Rule is one mistake.
type Rule struct {
	Name     string
	Severity diag.Severity
	// Finds says what the input has, and Effect what would then happen. Each is a sentence of the manual.
	Finds, Effect string
}

// Problem reports one instance of the mistake. The message gives the value, what would happen, and the remedy.
func (r Rule) Problem(at diag.Position, key, format string, args ...any) diag.Problem {
	return diag.Problem{
		Position: at,
		Severity: r.Severity,
		Key:      key,
		Message:  fmt.Sprintf(format, args...),
		Rule:     r.Name,
	}
}

// WarningIf lowers an error to a warning where something that parbake cannot see may put the mistake right.
func (r Rule) WarningIf(unsure bool) Rule {
	if unsure && r.Severity == diag.Error {
		r.Severity = diag.Warning
	}
	return r
}

// AsNote lowers a rule to a note where the mistake is only possible.
func (r Rule) AsNote() Rule {
	r.Severity = diag.Note
	return r
}

// A Kind is the rules about one part of a node.
type Kind struct {
	// Name is that of the kind's folder in fixtures/rules.
	Name  string
	Title string
	// About introduces the rules in the manual, and says which real programs they are tested against.
	About string
	Rules []Rule
}

// Kinds are in the order of the manual.
var Kinds = []*Kind{Units, Files, Disks, Network, Containers, Components, Manifests, Advice}

// Names lists every rule.
func Names() (names []string) {
	for _, kind := range Kinds {
		for _, r := range kind.Rules {
			names = append(names, r.Name)
		}
	}
	return names
}

func (k *Kind) errorRule(name, finds, effect string) Rule {
	return k.add(Rule{Name: name, Severity: diag.Error, Finds: finds, Effect: effect})
}

func (k *Kind) warningRule(name, finds, effect string) Rule {
	return k.add(Rule{Name: name, Severity: diag.Warning, Finds: finds, Effect: effect})
}

func (k *Kind) noteRule(name, finds, effect string) Rule {
	return k.add(Rule{Name: name, Severity: diag.Note, Finds: finds, Effect: effect})
}

func (k *Kind) add(r Rule) Rule {
	k.Rules = append(k.Rules, r)
	return r
}
