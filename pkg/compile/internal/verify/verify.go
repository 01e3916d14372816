// Package verify checks a whole merged config against what is known of the system
// that will boot it. Ignition's own validator knows nothing of that.
package verify

import (
	"fmt"
	"strconv"

	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/coreos/ignition/v2/config/validate"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
	"github.com/parbake/parbake/pkg/diag"
)

// inputs is all that the checks read of a node, besides its config.
type inputs struct {
	docker, flannel, kubelet, static, ownResolver bool
}

// Inputs is equal for nodes on which the same config has the same problems.
func Inputs(p *plan.Plan) any { return inputsOf(p.Node) }

func inputsOf(n *cluster.Node) inputs {
	return inputs{n.RunsDocker(), n.RunsFlannel(), n.RunsKubelet(), len(n.StaticAddresses()) > 0, !n.Skips(cluster.ConcernDNS)}
}

type checker struct {
	*plan.Plan
	inputs
	config   types.Config
	snippets []*snippet.Snippet
	// texts holds the contents of each file, unit and drop-in that is known at build time.
	texts    map[string]string
	problems diag.List
}

// Config returns the problems of a config, each at the line of the snippet that causes it.
func Config(config types.Config, p *plan.Plan, snippets []*snippet.Snippet) diag.List {
	c := &checker{Plan: p, inputs: inputsOf(p.Node), config: config, snippets: snippets, texts: map[string]string{}}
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
	if c.docker {
		c.checkDocker(units["docker.service"])
	}
	if !c.problems.HasErrors() {
		c.checkSchema()
	}
	return c.problems
}

// Defect reports a fault in parbake's own output, which no setting should be able to cause.
func Defect(n *cluster.Node, err error) diag.List {
	var problems diag.List
	problems.Errorf(n.Source("name"), "", "parbake made a bad config for %s, which is a bug in parbake: %v", n.Name, err)
	return problems
}

// origin returns the snippet entry behind the first of the paths that has one.
func (c *checker) origin(paths ...string) *yamldoc.Value {
	for _, path := range paths {
		if origin := snippet.Origin(c.snippets, path); origin != nil {
			return origin
		}
	}
	return nil
}

// errorf reports at one key of a snippet's entry.
func (c *checker) errorf(origin *yamldoc.Value, key, format string, args ...any) {
	if origin == nil {
		c.problems = append(c.problems, Defect(c.Node, fmt.Errorf(format, args...))...)
		return
	}
	at := origin.Nearest(key)
	c.problems.Errorf(at.Pos(), at.Path, format, args...)
}

func (c *checker) warnf(origin *yamldoc.Value, key, format string, args ...any) {
	at := origin.Nearest(key)
	c.problems.Warnf(at.Pos(), at.Path, format, args...)
}

func (c *checker) notef(origin *yamldoc.Value, key, format string, args ...any) {
	at := origin.Nearest(key)
	c.problems.Notef(at.Pos(), at.Path, format, args...)
}

// checkSchema runs Ignition's validator. Each snippet passed it alone, so this finds what the merge caused.
func (c *checker) checkSchema() {
	paths := map[string][]string{}
	for _, n := range c.nodes() {
		paths[n.list] = append(paths[n.list], n.Path)
	}
	for _, u := range c.config.Systemd.Units {
		paths["units"] = append(paths["units"], plan.UnitDir+u.Name)
	}
	for _, entry := range validate.ValidateWithContext(c.config, nil).Entries {
		subject, origin := entry.Context.String(), (*yamldoc.Value)(nil)
		if steps := entry.Context.Path; len(steps) > 2 {
			if i, err := strconv.Atoi(fmt.Sprint(steps[2])); err == nil && i < len(paths[fmt.Sprint(steps[1])]) {
				subject = paths[fmt.Sprint(steps[1])][i]
				origin = c.origin(subject)
			}
		}
		if origin == nil && len(c.snippets) > 0 {
			origin = c.snippets[len(c.snippets)-1].Doc
		}
		c.errorf(origin, "", "once merged with the node's config, %s is refused by Ignition: %s", subject, entry.Message)
	}
}
