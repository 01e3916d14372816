// Package compile turns a cluster into one Ignition config for each node.
package compile

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/assemble"
	"github.com/parbake/parbake/pkg/compile/internal/containerd"
	"github.com/parbake/parbake/pkg/compile/internal/controlplane"
	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/docker"
	"github.com/parbake/parbake/pkg/compile/internal/download"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/host"
	"github.com/parbake/parbake/pkg/compile/internal/kubelet"
	"github.com/parbake/parbake/pkg/compile/internal/network"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/proxy"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/secrets"
)

var (
	nodeConcerns = []plan.Concern{
		host.Add, network.Add, dns.Add, proxy.Add, download.Add, etcd.Add, flannel.Add, docker.Add, containerd.Add, kubelet.Add, controlplane.Add,
	}
	liveConcerns      = append(slices.Clip(nodeConcerns), liveBootLine)
	installerConcerns = []plan.Concern{host.AddInstaller, network.Add, dns.AddInstaller, proxy.Add, installerBootLine}
)

func liveBootLine(p *plan.Plan) {
	p.KernelArguments = nil
	p.BootLine = &plan.BootLine{Setting: "host.kernelArguments", Arguments: p.Node.Host.KernelArguments}
}

func installerBootLine(p *plan.Plan) {
	p.BootLine = &plan.BootLine{Setting: "install.kernelArguments", Arguments: p.Node.Install.KernelArguments}
}

// Compiler compiles the nodes of one cluster. It is safe for concurrent use, and never uses the network.
type Compiler struct {
	cluster   *cluster.Cluster
	keys      plan.Keys
	values    *cluster.Values
	fleet     *plan.Fleet
	snippets  snippetSet
	assembler *assemble.Assembler
}

// New reads the files that a cluster refers to. It returns nil if any problem is an error.
//
// With a nil bundle it needs no secret: each key, certificate and {env} or {file} value
// becomes a placeholder that describes it. Such configs are for reading, not for booting.
func New(c *cluster.Cluster, bundle *secrets.Bundle) (*Compiler, diag.List) {
	compiler := &Compiler{cluster: c, keys: plan.Placeholders{}, fleet: &plan.Fleet{}, assembler: assemble.New()}
	readValues := c.PublicValues
	if bundle != nil {
		compiler.keys, readValues = bundle, c.AllValues
	}
	var ofValues, ofManifests, ofSnippets diag.List
	compiler.values, ofValues = readValues()
	compiler.fleet.Manifests, ofManifests = controlplane.ReadManifests(c)
	compiler.snippets, ofSnippets = readSnippets(c)

	problems := slices.Concat(ofValues, ofManifests, ofSnippets)
	if problems.HasErrors() {
		// What could be read is still checked, so that one run reports everything.
		return nil, append(problems, compiler.Check()...).Sorted()
	}
	return compiler, problems.Sorted()
}

// Compile returns the config of a node or pool, which is nil if any problem is an error.
func (c *Compiler) Compile(n *cluster.Node) (*Config, diag.List) {
	return c.compile(n, nodeConcerns, n.Butane)
}

// Live is Compile for a node that runs from memory. It leaves out all kernel arguments, which Ignition
// cannot set there. Those of host.kernelArguments belong on the boot loader's line, and it warns of any others.
func (c *Compiler) Live(n *cluster.Node) (*Config, diag.List) {
	return c.compile(n, liveConcerns, n.Butane)
}

// Installer returns the config of the temporary system that installs a node: its name,
// network, logins and install.butane, and no key of the cluster.
func (c *Compiler) Installer(n *cluster.Node) (*Config, diag.List) {
	return c.compile(n, installerConcerns, n.Install.Butane)
}

func (c *Compiler) compile(n *cluster.Node, concerns []plan.Concern, files []string) (*Config, diag.List) {
	config := &Config{plan: c.plan(n, concerns), snippets: c.snippets.of(n.OS, files)}
	var problems diag.List
	if config.Ignition, problems = c.assembler.Assemble(config.plan, config.snippets); problems.HasErrors() {
		return nil, problems
	}
	config.HoldsAuthorityKey = config.plan.HoldsAuthorityKey
	return config, problems
}

func (c *Compiler) plan(n *cluster.Node, concerns []plan.Concern) *plan.Plan {
	p := &plan.Plan{Cluster: c.cluster, Node: n, OS: platform.Of(n.OS), Keys: c.keys, Values: c.values, Fleet: c.fleet}
	for _, add := range concerns {
		add(p)
	}
	return p
}

// Each compiles nodes on all processors, and calls use, concurrently, with each config
// that has no error. It stops early only if use fails or the context ends.
func (c *Compiler) Each(ctx context.Context, nodes []*cluster.Node, use func(*cluster.Node, *Config) error) (diag.List, error) {
	var (
		mu       sync.Mutex
		problems diag.List
		seen     = map[diag.Problem]bool{}
	)
	group, running := errgroup.WithContext(ctx)
	queue := make(chan *cluster.Node, len(nodes))
	for _, n := range nodes {
		queue <- n
	}
	close(queue)
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() error {
			for n := range queue {
				config, found := c.Compile(n)
				if len(n.Install.Butane) > 0 {
					_, ofInstaller := c.Installer(n)
					found = slices.Concat(found, ofInstaller)
				}
				mu.Lock()
				for _, p := range found {
					if !seen[p] {
						seen[p], problems = true, append(problems, p)
					}
				}
				mu.Unlock()
				if err := running.Err(); err != nil {
					return err
				}
				if config != nil {
					if err := use(n, config); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return problems.Sorted(), err
}

// Check compiles every node and returns only the problems.
func (c *Compiler) Check() diag.List {
	problems, _ := c.Each(context.Background(), c.cluster.Nodes, func(*cluster.Node, *Config) error { return nil })
	return problems
}
