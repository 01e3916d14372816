package assemble

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/payload"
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
func (a *Assembler) FillRecord(entries entry.List, p *plan.Plan, snippets []*snippet.Snippet) {
	if !p.Has(record.Path) {
		return
	}
	r := identityOf(entries, p)
	merged := withInlineConfigs(entries)
	facts, hasSources := withOrigins(p, merged)
	var private bool
	r.Setup, private = setupOf(merged)
	identity, _ := halves(r)
	body := a.recordBody(bodyKey{declared: declarations(p, facts), paths: pathsAndEffects(merged, p)})

	piece := plan.Piece{Kind: plan.File, Path: record.Path, Mode: 0o644}
	if private || hasSources || digestCouldRevealPassword(p, snippets) {
		piece.Mode = 0o600
	}
	place := slices.IndexFunc(entries, func(e *entry.Entry) bool { return e.Name == record.Path })
	entries[place] = file(piece, body.After(identity))
}

// halves cuts a record's text after the node's identity. The rest is long, and the same on many nodes.
func halves(r record.Record) (identity, body []byte) {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		panic(err) // a record holds only text and numbers
	}
	cut := bytes.Index(text, []byte("\n  \"paths\":"))
	return text[:cut], append(text[cut:], '\n')
}

func identityOf(entries entry.List, p *plan.Plan) record.Record {
	r := record.Record{
		Version: record.Version,
		Name:    p.Node.Name,
		Pool:    p.Node.Pool,
		Digest:  "sha256:" + hex.EncodeToString(entries.Without(record.Path).Digest()),
	}
	for _, role := range p.Node.Roles {
		r.Roles = append(r.Roles, string(role))
	}
	slices.Sort(r.Roles)
	return r
}

func setupOf(entries entry.List) (setup record.Setup, private bool) {
	var pathless entry.List
	for _, e := range entries {
		if len(e.Paths) == 0 {
			pathless = append(pathless, e)
		}
	}
	config := pathless.Config()
	return record.SetupOf(&config)
}

// bodyKey is the body of a record, in a form that is quick to make and to compare.
type bodyKey struct {
	// declared is a record in JSON, with only its images, ports and facts.
	declared string
	// paths holds EFFECT:PATH for each path, and a zero byte. Of two with one path, the later counts.
	paths string
}

func declarations(p *plan.Plan, facts record.Facts) string {
	r := record.Record{Facts: facts}
	for _, image := range p.Images {
		if !image.Addon && !image.OfUser {
			r.Images = append(r.Images, image.Name)
		}
	}
	slices.Sort(r.Images)
	r.Images = slices.Compact(r.Images)

	for _, port := range p.Ports {
		r.Ports = append(r.Ports, port.Port)
	}
	slices.SortFunc(r.Ports, record.Port.Compare)
	r.Ports = slices.Compact(r.Ports)

	text, _ := json.Marshal(r) // it holds only text and numbers
	return string(text)
}

func pathsAndEffects(entries entry.List, p *plan.Plan) string {
	const usualLength = 96
	var list strings.Builder
	list.Grow(usualLength * len(entries))
	add := func(path string, effect record.Effect) {
		list.WriteString(string(effect))
		list.WriteByte(':')
		list.WriteString(path)
		list.WriteByte(0)
	}
	for _, e := range entries {
		for _, path := range e.Paths {
			add(path, SnippetEffect)
		}
	}
	for _, item := range p.Items {
		if item.Effect != "" {
			add(item.Path, item.Effect)
		}
	}
	for _, d := range p.Downloads {
		for _, program := range p.Programs(d.Download) {
			add(program, d.Effect)
		}
	}
	return list.String()
}

func recordBody(key bodyKey) *payload.Ending {
	r := record.Record{Paths: map[string]record.Effect{}}
	for pair := range strings.SplitSeq(strings.TrimSuffix(key.paths, "\x00"), "\x00") {
		effect, path, _ := strings.Cut(pair, ":")
		r.Paths[path] = record.Effect(effect)
	}
	var declared record.Record
	_ = json.Unmarshal([]byte(key.declared), &declared) // declarations wrote it
	r.Images, r.Ports, r.Facts = declared.Images, declared.Ports, declared.Facts

	_, body := halves(r)
	return payload.NewEnding(body)
}

// digestCouldRevealPassword reports whether the config may hold a password, and holds no key.
// Whoever knows the rest of such a config could test guesses against its digest.
func digestCouldRevealPassword(p *plan.Plan, snippets []*snippet.Snippet) bool {
	return !p.HoldsKey && (len(snippets) > 0 || slices.ContainsFunc(p.Items, (*plan.Item).IsPrivate))
}
