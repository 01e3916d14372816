// Package kubespray makes a cluster file from a Kubespray inventory, and says
// what did not carry over. It needs neither Ansible nor Python, runs nothing,
// and reads only the inventory and the files that Options name.
package kubespray

import (
	"cmp"
	"errors"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/kubespray/internal/draft"
	"github.com/parbake/parbake/pkg/kubespray/internal/inventory"
	"github.com/parbake/parbake/pkg/kubespray/internal/mapping"
)

// Options adjust an import.
type Options struct {
	// OS is the nodes' system. If it is empty, a hint in the inventory decides, or else it is Flatcar.
	OS cluster.OS
	// ExtraVars are arguments of Ansible's -e: name=value pairs, @FILE, or a JSON object.
	ExtraVars []string
	// Path is where the caller will put the cluster file, for messages and for the lock beside it.
	//  Default: cluster.yaml.
	Path string
}

// Result is an imported inventory. None of it holds a password or token.
type Result struct {
	// File is the cluster file.
	File []byte `json:"-"`
	// Variables accounts for each variable that the user set, those not supported first.
	Variables []Variable `json:"variables"`
	// Notes tell of choices that were made where no variable decided.
	Notes []string `json:"notes"`
}

// Import reads an inventory, which is a file or a folder. If it refuses the
// inventory, the Result is nil. If there is a Result and the list has errors,
// those are for the user to decide, and each is marked FIXME in the file.
func Import(path string, opts Options) (*Result, diag.List) {
	inv, err := inventory.Read(path)
	if err != nil {
		return nil, tidy(problemsOf(err))
	}
	mapping.AddDerivedGroups(inv)
	if err := inv.LoadVars(opts.ExtraVars); err != nil {
		return nil, tidy(inv.Warnings(), problemsOf(err))
	}
	m := mapping.Map(inv, path, opts.OS)
	if len(m.Refusals) > 0 {
		return nil, tidy(inv.Warnings(), m.Refusals)
	}
	file, marked := m.Draft.Finish(cmp.Or(opts.Path, "cluster.yaml"))
	result := &Result{File: file, Variables: summarize(inv.Vars, m.Account()), Notes: []string{}}
	for _, note := range m.Notes {
		result.Notes = append(result.Notes, draft.Printable(note))
	}
	return result, tidy(inv.Warnings(), marked)
}

// Unedited reports whether a cluster file is just as Import made it, so that replacing it loses nothing.
func Unedited(file []byte) bool { return draft.Unedited(file) }

func problemsOf(err error) (problems diag.List) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			problems = append(problems, problemsOf(err)...)
		}
	} else if placed, ok := errors.AsType[*inventory.Error](err); ok {
		problems.Errorf(placed.Pos, "", "%s", placed.Message)
	} else {
		problems.Errorf(diag.Position{}, "", "%v", err)
	}
	return problems
}

// tidy sorts problems, and keeps names from the inventory from acting on a terminal.
func tidy(lists ...diag.List) diag.List {
	problems := slices.Concat(lists...).Sorted()
	for i, p := range problems {
		problems[i].Key = draft.Printable(p.Key)
		problems[i].Message = draft.Printable(p.Message)
	}
	return problems
}
