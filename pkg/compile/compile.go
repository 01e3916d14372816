// Package compile turns a cluster into one Ignition config for each node.
package compile

import (
	"context"
	"slices"
	"sync"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/assemble"
	"github.com/parbake/parbake/pkg/compile/internal/audit"
	"github.com/parbake/parbake/pkg/compile/internal/hostkey"
	"github.com/parbake/parbake/pkg/compile/internal/manifest"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
	"github.com/parbake/parbake/pkg/compile/internal/staticpod"
	"github.com/parbake/parbake/pkg/compile/internal/verify"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/secrets"
)

// Compiler compiles the nodes of one cluster. It is safe for concurrent use, and never uses the network.
type Compiler struct {
	cluster   *cluster.Cluster
	keys      plan.Keys
	values    *cluster.Values
	fleet     *plan.Fleet
	snippets  snippetSet
	assembler *assemble.Assembler
	survey    *survey
	// lenient is set if no rule stops the work.
	lenient bool
}

// New reads the files that a cluster refers to. It returns nil if any problem is an error.
//
// With a nil bundle it needs no secret: each key, certificate and {env} or {file} value
// becomes a placeholder that describes it. Such configs are for reading, not for booting.
func New(c *cluster.Cluster, bundle *secrets.Bundle) (*Compiler, diag.List) {
	return newCompiler(c, bundle, false)
}

// NewLenient is New with each rule's error lowered to a warning. It is for the old side of a comparison,
// which may hold the very mistake that the change corrects. Its configs are not for booting.
func NewLenient(c *cluster.Cluster, bundle *secrets.Bundle) (*Compiler, diag.List) {
	return newCompiler(c, bundle, true)
}

func newCompiler(c *cluster.Cluster, bundle *secrets.Bundle, lenient bool) (*Compiler, diag.List) {
	compiler := &Compiler{
		lenient:   lenient,
		cluster:   c,
		keys:      plan.Placeholders{State: c.Lock.Secrets},
		fleet:     &plan.Fleet{},
		assembler: assemble.New(),
		survey:    newSurvey(c),
	}
	readValues := c.PublicValues
	if bundle != nil {
		compiler.keys = bundle
		readValues = c.AllValues
	}
	var ofValues, ofManifests, ofPolicy, ofSnippets diag.List
	compiler.values, ofValues = readValues()
	compiler.fleet.Manifests, ofManifests = manifest.Read(c)
	compiler.fleet.AuditPolicy, ofPolicy = audit.Read(c)
	compiler.snippets, ofSnippets = readSnippets(c, func([]byte) bool { return true })

	problems := compiler.weigh(slices.Concat(ofValues, ofManifests, ofPolicy, ofSnippets, verify.Cluster(c)))
	if problems.HasErrors() {
		// What could be read is still checked, so that one run reports everything.
		return nil, append(problems, compiler.Check()...).Sorted()
	}
	return compiler, problems.Sorted()
}

// Compile returns the config of a node or pool, which is nil if any problem is an error.
func (c *Compiler) Compile(n *cluster.Node) (*Config, diag.List) {
	p, snippets := c.planWithPods(n, c.keys, planNode)
	c.survey.add(p)
	return c.compile(p, snippets)
}

// Live is Compile for a node that runs from memory. It leaves out all kernel arguments, which Ignition
// cannot set there. Those of host.kernelArguments belong on the boot loader's line, and it warns of any others.
func (c *Compiler) Live(n *cluster.Node) (*Config, diag.List) {
	return c.compile(c.planWithPods(n, c.keys, planLive))
}

// Installer returns the config of the temporary system that installs a node: its name,
// network, logins and install.butane, and no key of the cluster.
func (c *Compiler) Installer(n *cluster.Node) (*Config, diag.List) {
	p := plan.New(c.cluster, n, c.keys, c.values, c.fleet)
	planInstaller(p)
	return c.compile(p, c.snippets.of(n.OS, n.Install.Butane))
}

// planWithPods first notes the snippets' static pods and host key, since concerns act on them.
func (c *Compiler) planWithPods(
	n *cluster.Node, keys plan.Keys, fill func(*plan.Plan),
) (*plan.Plan, []*snippet.Snippet) {
	snippets := c.snippets.of(n.OS, n.Butane)
	p := plan.New(c.cluster, n, keys, c.values, c.fleet)
	staticpod.Declare(p, snippets)
	p.BringsHostKey = hostkey.IsIn(snippets)
	fill(p)
	return p, snippets
}

func (c *Compiler) compile(p *plan.Plan, snippets []*snippet.Snippet) (*Config, diag.List) {
	entries := c.assembler.Assemble(p, snippets)
	problems := c.weigh(verify.Config(entries, p, snippets))
	if problems.HasErrors() {
		return nil, problems
	}
	rewrites := rewritesOf(p, entries, snippets)
	c.assembler.Rewrite(entries, rewrites)
	c.assembler.FillRecord(entries, p, snippets)
	return &Config{
		Ignition:          entries.JSON(),
		HoldsAuthorityKey: p.HoldsAuthorityKey,
		plan:              p,
		snippets:          snippets,
		rewrites:          rewrites,
	}, problems
}

// weigh gives problems the severity that they have for this compiler, and drops those that the cluster silences.
func (c *Compiler) weigh(problems diag.List) diag.List {
	for i, p := range problems {
		if c.lenient && p.Rule != "" && p.Severity == diag.Error {
			problems[i].Severity = diag.Warning
		}
	}
	return problems.Silenced(c.cluster.Silence)
}

// Each compiles nodes on all processors, and calls use, concurrently, with each config
// that has no error. It stops early only if use fails or the context ends.
func (c *Compiler) Each(
	ctx context.Context, nodes []*cluster.Node, use func(*cluster.Node, *Config) error,
) (diag.List, error) {
	var problems distinctProblems
	err := inParallel(ctx, len(nodes), func(i int) error {
		n := nodes[i]
		config, found := c.Compile(n)
		problems.add(found)
		if len(n.Install.Butane) > 0 {
			_, found = c.Installer(n)
			problems.add(found)
		}
		if config == nil {
			return nil
		}
		return use(n, config)
	})
	return problems.list.Sorted(), err
}

// Check compiles every node and returns only the problems.
func (c *Compiler) Check() diag.List {
	problems, _ := c.Each(context.Background(), c.cluster.Nodes, func(*cluster.Node, *Config) error { return nil })
	return problems
}

// distinctProblems collects problems concurrently. One in a shared snippet is found on every node, and kept once.
type distinctProblems struct {
	mu   sync.Mutex
	seen map[diag.Problem]bool
	list diag.List
}

func (d *distinctProblems) add(problems diag.List) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.seen == nil {
		d.seen = map[diag.Problem]bool{}
	}
	for _, p := range problems {
		if !d.seen[p] {
			d.seen[p] = true
			d.list = append(d.list, p)
		}
	}
}
