package kubespray

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/kubespray/internal/draft"
	"github.com/parbake/parbake/pkg/kubespray/internal/inventory"
	"github.com/parbake/parbake/pkg/kubespray/internal/triage"
)

// Outcome is what became of a variable.
type Outcome string

// The outcomes.
const (
	NotSupported Outcome = "not supported"
	CarriedOver  Outcome = "carried over"
	NotNeeded    Outcome = "not needed"
)

var outcomes = []Outcome{
	triage.Unsupported: NotSupported,
	triage.Carried:     CarriedOver,
	triage.NotNeeded:   NotNeeded,
}

// Variable stands for the definitions of one variable that have the same outcome and note.
type Variable struct {
	Name string `json:"name"`
	// Position is that of the first definition.
	diag.Position
	// Definitions is how many there are.
	Definitions int     `json:"definitions"`
	Outcome     Outcome `json:"outcome"`
	// Note says where it went, why it is not needed, or what to do instead.
	Note string `json:"note"`
}

func summarize(defs []*inventory.Var, account map[*inventory.Var]triage.Verdict) []Variable {
	variables := []Variable{}
	index := map[Variable]int{}
	for _, def := range defs {
		verdict := account[def]
		key := Variable{
			Name:    draft.Printable(def.Name),
			Outcome: outcomes[verdict.Outcome],
			Note:    draft.Printable(verdict.Note),
		}
		if _, seen := index[key]; !seen {
			index[key] = len(variables)
			first := key
			first.Position = def.Pos
			variables = append(variables, first)
		}
		variables[index[key]].Definitions++
	}
	slices.SortStableFunc(variables, func(a, b Variable) int {
		return cmp.Or(slices.Index(outcomes, a.Outcome)-slices.Index(outcomes, b.Outcome), cmp.Compare(a.Name, b.Name))
	})
	return variables
}

// Report lays out Variables and Notes for a person to read.
func (r *Result) Report() string {
	var out strings.Builder
	section := func(title string, outcome Outcome, write func(variables []Variable)) {
		variables := slices.DeleteFunc(slices.Clone(r.Variables), func(v Variable) bool { return v.Outcome != outcome })
		if len(variables) > 0 {
			fmt.Fprintf(&out, "%s (%d)\n", title, len(variables))
			write(variables)
			out.WriteString("\n")
		}
	}
	section("Not supported", NotSupported, func(variables []Variable) {
		for _, alike := range byNote(variables) {
			for _, v := range alike {
				fmt.Fprintf(&out, "  %v: %s", diag.Position{File: v.File, Line: v.Line}, v.Name)
				if v.Definitions > 1 {
					fmt.Fprintf(&out, " (and %d more like it)", v.Definitions-1)
				}
				out.WriteString("\n")
			}
			out.WriteString(wrap(alike[0].Note, "      ", "      "))
		}
	})
	section("Carried over", CarriedOver, func(variables []Variable) {
		width := len(slices.MaxFunc(variables, func(a, b Variable) int { return len(a.Name) - len(b.Name) }).Name)
		for _, v := range variables {
			fmt.Fprintf(&out, "  %-*s  %s\n", width, v.Name, v.Note)
		}
	})
	section("Not needed here", NotNeeded, func(variables []Variable) {
		for _, alike := range byNote(variables) {
			names := make([]string, len(alike))
			for i, v := range alike {
				names[i] = v.Name
			}
			out.WriteString(wrap(alike[0].Note+": "+strings.Join(names, ", "), "  ", "      "))
		}
	})
	if len(r.Notes) > 0 {
		out.WriteString("Notes\n")
		for _, note := range r.Notes {
			out.WriteString(wrap(note, "  ", "      "))
		}
	}
	return strings.TrimRight(out.String(), "\n") + "\n"
}

func byNote(variables []Variable) [][]Variable {
	var groups [][]Variable
	index := map[string]int{}
	for _, v := range variables {
		if _, seen := index[v.Note]; !seen {
			index[v.Note] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[v.Note]] = append(groups[index[v.Note]], v)
	}
	return groups
}

func wrap(text, firstIndent, indent string) string {
	const width = 100
	var out strings.Builder
	line := firstIndent
	for i, word := range strings.Fields(text) {
		if i > 0 && len(line)+1+len(word) > width {
			out.WriteString(line + "\n")
			line = indent
		} else if i > 0 {
			line += " "
		}
		line += word
	}
	return out.String() + line + "\n"
}
