package assemble

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
)

// SnippetEffect is what a change to a snippet's own path takes. Nothing says what reads it, and a boot starts it all.
const SnippetEffect = record.Reboot

// ReserveRecord adds the node's record to a plan, empty. It is checked and explained like any
// other file, and FillRecord gives it its contents once the rest of the config is known.
func ReserveRecord(p *plan.Plan) {
	p.File(record.Path, "").
		Because("Says what this config is: its digest, its images and ports, "+
			"and each path that it owns with what a change to it takes. "+
			"Every setting of the node shapes the digest.", "name", "roles").
		OnChange(plan.Live)
}

// FillRecord writes the record that ReserveRecord added, if it did.
func FillRecord(entries entry.List, p *plan.Plan, snippets []*snippet.Snippet) {
	place := slices.IndexFunc(entries, func(e *entry.Entry) bool { return e.Name == record.Path })
	if place < 0 || !p.Has(record.Path) {
		return
	}
	r := record.Record{
		Version: record.Version,
		Name:    p.Node.Name,
		Pool:    p.Node.Pool,
		Digest:  fmt.Sprintf("sha256:%x", sha256.Sum256(entries.Without(record.Path).JSON())),
		Paths:   effects(entries, p),
		Images:  slices.Compact(slices.Sorted(slices.Values(p.Images))),
		Ports:   slices.Compact(slices.SortedFunc(slices.Values(p.Ports), record.Port.Compare)),
		Facts:   p.Facts,
	}
	for _, role := range p.Node.Roles {
		r.Roles = append(r.Roles, string(role))
	}
	slices.Sort(r.Roles)

	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		panic(err) // a record holds only text and numbers
	}
	file := plan.Piece{Kind: plan.File, Path: record.Path, Contents: string(text) + "\n", Mode: 0o644}
	if digestCouldRevealPassword(p, snippets) {
		file.Mode = 0o600
	}
	entries[place] = translate(file)
}

func effects(entries entry.List, p *plan.Plan) map[string]record.Effect {
	paths := make(map[string]record.Effect, len(entries)+len(p.Downloads))
	for _, e := range entries {
		for _, path := range e.Paths {
			paths[path] = SnippetEffect
		}
	}
	for _, item := range p.Items {
		if _, written := paths[item.Path]; written && item.Effect != "" {
			paths[item.Path] = item.Effect
		}
	}
	for _, d := range p.Downloads {
		for _, program := range p.Programs(d.Download) {
			paths[program] = d.Effect
		}
	}
	return paths
}

// digestCouldRevealPassword reports whether the config may hold a password, and holds no key.
// Whoever knows the rest of such a config could test guesses against its digest.
func digestCouldRevealPassword(p *plan.Plan, snippets []*snippet.Snippet) bool {
	return !p.HoldsKey && (len(snippets) > 0 || slices.ContainsFunc(p.Items, (*plan.Item).IsPrivate))
}
