// Package merged is a node's whole config, snippets included, as the checks see it.
package merged

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
	"github.com/parbake/parbake/pkg/diag"
)

// Config is one node's config, and the problems that have been found in it.
type Config struct {
	// Plan is what parbake itself gives the node.
	*plan.Plan
	types.Config
	Entries  entry.List
	Snippets []*snippet.Snippet
	// Paths are the files, directories and links.
	Paths    []Path
	Problems diag.List

	// texts are the files, units and drop-ins, sorted by path.
	texts []*entry.Text
}

// New returns a config with no problems yet.
func New(entries entry.List, p *plan.Plan, snippets []*snippet.Snippet) *Config {
	c := &Config{Plan: p, Config: entries.Config(), Entries: entries, Snippets: snippets}
	c.Paths = pathsOf(c.Storage, p.OS)
	c.texts = textsOf(entries)
	return c
}

// Report adds a problem.
func (c *Config) Report(r rule.Rule, at Place, format string, args ...any) {
	if !at.IsKnown() {
		// No setting should be able to cause this.
		c.Problems = append(c.Problems, r.Problem(c.Node.Source("name"), "",
			"parbake made a bad config for %s, which is a bug in parbake: %s",
			c.Node.Name, fmt.Sprintf(format, args...)))
		return
	}
	c.Problems = append(c.Problems, r.Problem(at.Position, at.Key, format, args...))
}

// MergesAtBoot reports whether Ignition will merge a further config, which may hold anything.
func (c *Config) MergesAtBoot() bool { return len(c.Ignition.Config.Merge) > 0 }

// HasExtensions reports whether a snippet adds a system extension, which may bring any program or unit.
func (c *Config) HasExtensions() bool {
	return slices.ContainsFunc(c.Paths, func(p Path) bool {
		inFolder := strings.Contains(p.Path, "/extensions/") && c.FromSnippet(p.Path)
		return inFolder || path.Base(p.Path) == "enabled-sysext.conf"
	})
}
