// Package assemble turns a plan and its snippets into the entries of an Ignition config.
//
// Most pieces of a node's config are the same as its neighbour's. Each distinct piece is translated
// once, and each distinct pair of entries is merged once. All the rest is done for every node.
package assemble

import (
	"slices"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/memo"
	"github.com/parbake/parbake/pkg/compile/internal/payload"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
)

// Assembler remembers the work done for earlier nodes. It is safe for concurrent use.
type Assembler struct {
	translate  func(plan.Piece) *entry.Entry
	merge      func(entry.Collision) *entry.Entry
	rewrite    func(rewriteKey) *entry.Entry
	recordBody func(bodyKey) *payload.Ending
}

// New returns an Assembler whose memory does not grow with the fleet.
func New() *Assembler {
	// There is room for all that the groups of a fleet share. What only one node has soon drops out.
	return &Assembler{
		translate:  memo.Of(1024, translate),
		merge:      memo.Of(256, entry.Merge),
		rewrite:    memo.Of(256, rewrite),
		recordBody: memo.Of(64, recordBody),
	}
}

var specVersion = entry.New(types.Ignition{Version: types.MaxVersion.String()})

// Assemble returns all of a plan, with each snippet merged over it in turn.
func (a *Assembler) Assemble(p *plan.Plan, snippets []*snippet.Snippet) entry.List {
	entries := append(make(entry.List, 0, len(p.Items)+1), specVersion)
	for _, item := range p.Items {
		entries = a.add(entries, item.Piece)
	}
	for _, s := range snippets {
		entries = entries.Overlay(s.Entries, a.merge)
	}
	if p.BootLine != nil {
		entries = entries.Without(plan.KernelArgumentsName)
	}
	return entries
}

// add appends a piece. A unit and its drop-ins are pieces of their own, and one entry.
func (a *Assembler) add(entries entry.List, piece plan.Piece) entry.List {
	added := a.translate(piece)
	if piece.Kind == plan.Unit || piece.Kind == plan.DropIn {
		if i := slices.IndexFunc(entries, func(e *entry.Entry) bool { return e.Name == added.Name }); i >= 0 {
			entries[i] = a.merge(entry.Collision{Parent: entries[i], Child: added})
			return entries
		}
	}
	return append(entries, added)
}
