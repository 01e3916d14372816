// Package verify checks a whole merged config against what is known of the system
// that will boot it. Ignition's own validator knows nothing of that.
package verify

import (
	"fmt"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
	"github.com/parbake/parbake/pkg/diag"
)

type checker struct {
	*plan.Plan
	entries  entry.List
	config   types.Config
	snippets []*snippet.Snippet
	// nodes are the files, directories and links.
	nodes []node
	// texts are the files, units and drop-ins whose contents are known at build time, sorted by path.
	texts    []*entry.Text
	problems diag.List
}

// Config returns the problems of a config, each at the line of the snippet that causes it.
// It runs for every node, so a check takes whatever is costly to parse from the entries, which nodes share.
func Config(entries entry.List, p *plan.Plan, snippets []*snippet.Snippet) diag.List {
	c := &checker{Plan: p, entries: entries, config: entries.Config(), snippets: snippets}
	c.nodes = nodesOf(c.config, p.OS)
	c.texts = textsOf(entries)

	c.checkPayloads()
	c.checkPaths()
	c.checkOwners()
	c.checkUsers()
	c.checkGroups()
	c.checkKernelArguments()
	units := c.readUnits()
	c.checkUnits(units)
	c.checkUnitLinks()
	c.checkOrdering(units)
	c.checkSysctls()
	c.checkNetworkFiles()
	if p.Node.RunsDocker() {
		c.checkDockerUnit(units["docker.service"])
		c.checkDaemonConfig()
	}
	if !c.problems.HasErrors() {
		c.checkSchema()
	}
	return c.problems
}

// origin returns the part of a snippet behind the first of the paths that has one.
func (c *checker) origin(paths ...string) *snippet.Origin {
	for _, path := range paths {
		if origin := snippet.LastOrigin(c.snippets, path); origin != nil {
			return origin
		}
	}
	return nil
}

// errorf reports at one key of that part.
func (c *checker) errorf(origin *snippet.Origin, key, format string, args ...any) {
	if origin == nil {
		// No setting should be able to cause this.
		c.problems.Errorf(c.Node.Source("name"), "", "parbake made a bad config for %s, which is a bug in parbake: %s",
			c.Node.Name, fmt.Sprintf(format, args...))
		return
	}
	at := origin.At(key)
	c.problems.Errorf(at.Pos(), at.Path, format, args...)
}

func (c *checker) warnf(origin *snippet.Origin, key, format string, args ...any) {
	at := origin.At(key)
	c.problems.Warnf(at.Pos(), at.Path, format, args...)
}

func (c *checker) notef(origin *snippet.Origin, key, format string, args ...any) {
	at := origin.At(key)
	c.problems.Notef(at.Pos(), at.Path, format, args...)
}
