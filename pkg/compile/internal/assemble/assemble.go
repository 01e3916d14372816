// Package assemble turns a plan and its snippets into Ignition JSON.
//
// Most of a node's config is the same as its neighbour's. So the first node of each
// shape (the same paths, the same snippets) is merged and checked whole, and becomes a
// template. For the rest, only the entries not seen before are encoded and validated.
package assemble

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	// Butane's JSON encoder, which leaves out empty structs.
	"github.com/clarketm/json"
	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/coreos/vcontext/path"
	"github.com/coreos/vcontext/report"
	"github.com/coreos/vcontext/validate"

	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
	"github.com/parbake/parbake/pkg/compile/internal/verify"
	"github.com/parbake/parbake/pkg/diag"
)

// Assembler remembers the work done for earlier nodes of one cluster. It is safe for concurrent use.
type Assembler struct {
	entries   memo[plan.Piece, encoded]
	templates memo[string, *template]
}

// New returns an Assembler whose memory does not grow with the fleet.
func New() *Assembler {
	return &Assembler{memo[plan.Piece, encoded]{limit: 4096}, memo[string, *template]{limit: 128}}
}

type encoded struct {
	json []byte
	err  error
}

// template is the config of one node, and the places in it that other nodes fill with their own entries.
type template struct {
	json     []byte
	slots    []slot
	problems diag.List
}

type slot struct{ entry, start, end int }

// Assemble returns a node's config, which is nil if any problem is an error.
func (a *Assembler) Assemble(p *plan.Plan, snippets []*snippet.Snippet) ([]byte, diag.List) {
	entries := entriesOf(p)
	t := a.templates.get(shapeOf(p, entries, snippets), func() *template { return a.newTemplate(p, entries, snippets) })
	if t.problems.HasErrors() {
		return nil, t.problems
	}
	out, done := make([]byte, 0, len(t.json)+256), 0
	for _, s := range t.slots {
		own := a.encode(entries[s.entry])
		if own.err != nil {
			return nil, verify.Defect(p.Node, own.err)
		}
		out, done = append(append(out, t.json[done:s.start]...), own.json...), s.end
	}
	return append(append(out, t.json[done:]...), '\n'), t.problems
}

// shapeOf is equal for nodes whose configs differ only in the contents of entries that no snippet touches.
func shapeOf(p *plan.Plan, entries []entry, snippets []*snippet.Snippet) string {
	var shape strings.Builder
	shape.Grow(96 * len(entries))
	fmt.Fprintf(&shape, "%s %q %q %t %v", p.OS.Title, p.SSHKeys, p.KernelArguments, p.KubeAccount, verify.Inputs(p))
	if p.BootLine != nil {
		fmt.Fprintf(&shape, " %q", *p.BootLine)
	}
	for _, s := range snippets {
		fmt.Fprintf(&shape, " %p", s)
	}
	for _, e := range entries {
		e.describe(&shape, snippet.Origin(snippets, e.Path) != nil)
	}
	return shape.String()
}

func (a *Assembler) newTemplate(p *plan.Plan, entries []entry, snippets []*snippet.Snippet) *template {
	config := Merge(p, snippets)
	t := &template{problems: verify.Config(config, p, snippets)}
	if t.problems.HasErrors() {
		return t
	}
	var err error
	if t.json, err = json.Marshal(config); err != nil {
		return &template{problems: verify.Defect(p.Node, err)}
	}
	for i, e := range entries {
		if snippet.Origin(snippets, e.Path) != nil {
			continue
		}
		own := a.encode(e)
		start := bytes.Index(t.json, own.json)
		if own.err != nil || start < 0 {
			return &template{problems: verify.Defect(p.Node, cmp.Or(own.err, fmt.Errorf("%s was lost in a merge", e.Path)))}
		}
		t.slots = append(t.slots, slot{i, start, start + len(own.json)})
	}
	slices.SortFunc(t.slots, func(a, b slot) int { return a.start - b.start })
	return t
}

// Merge is the plain way to a node's config: all of its plan, with each snippet merged over it by Ignition's rules.
func Merge(p *plan.Plan, snippets []*snippet.Snippet) types.Config {
	config := outline(p)
	for _, e := range entriesOf(p) {
		e.addTo(&config)
	}
	for _, s := range snippets {
		config = v3_4.Merge(config, s.Config)
	}
	if p.BootLine != nil {
		config.KernelArguments = types.KernelArguments{}
	}
	return config
}

func (a *Assembler) encode(e entry) encoded {
	return a.entries.get(e.identity(), func() encoded {
		element := e.addTo(&types.Config{})
		if found := validateContents(element); len(found.Entries) > 0 {
			return encoded{err: fmt.Errorf("%s: %s", e.Path, found.Entries[0].Message)}
		}
		data, err := json.Marshal(element)
		return encoded{data, err}
	})
}

// validateContents checks what an entry need not have in common with its place in the template, which
// was validated whole. Most such entries are files, where a walk by reflection would cost four times as much.
func validateContents(element any) report.Report {
	if file, ok := element.(types.File); ok {
		return file.Contents.Validate(path.New("json", "contents"))
	}
	return validate.Validate(element, "json")
}
