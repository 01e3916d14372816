// Package plan decides which nodes of a cluster boot from the network, and
// compiles them into targets.
package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/initrd"
	"github.com/parbake/parbake/internal/workflow/installer"
	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// Options choose the nodes.
type Options struct {
	Nodes []*cluster.Node
	// ExposeControlPlane admits configs that hold the key of an authority.
	ExposeControlPlane bool
	// EveryPool admits pools that list no MAC, for a site that sends machines to them itself.
	EveryPool bool
	// AdoptInto is the pool, one of Nodes, that takes unknown machines.
	AdoptInto *cluster.Node
}

// A Plan is what will be served or exported.
type Plan struct {
	Targets []*netboot.Target
	// LeftOut holds every other MAC of the cluster file, with its node.
	LeftOut map[netboot.MAC]string
	// Notes say why nodes were left out. Leaving them out is no fault, so these are not warnings.
	Notes []string
}

type planner struct {
	Options
	Plan
	cluster  *cluster.Cluster
	compiler *compile.Compiler
	problems diag.List
}

// New compiles the nodes. If it reports no error, the plan has a target.
func New(c *cluster.Cluster, compiler *compile.Compiler, opts Options) (*Plan, diag.List) {
	p := &planner{Options: opts, cluster: c, compiler: compiler}
	var nameless []string
	for _, n := range opts.Nodes {
		if len(n.MAC) > 0 || n == opts.AdoptInto || n.Pool && opts.EveryPool {
			p.add(n)
		} else {
			nameless = append(nameless, n.Name)
		}
	}
	if len(nameless) > 0 {
		p.Notes = append(p.Notes, "left out for want of a mac: "+someOf(nameless))
	}
	if slices.ContainsFunc(p.Targets, func(t *netboot.Target) bool { return !t.Installs() }) {
		p.Notes = append(p.Notes, netboot.MemoryNote)
	}
	if len(p.Targets) == 0 && !p.problems.HasErrors() {
		p.problems.Errorf(diag.Position{File: c.Path}, "", "no node is left to boot from the network")
	}
	p.LeftOut = otherMACs(c, p.Targets)
	return &p.Plan, p.problems
}

func (p *planner) add(n *cluster.Node) {
	// A live system has no boot loader for Ignition to edit, so its arguments go on the line.
	compileNode, key, arguments := p.compiler.Live, "host.kernelArguments", n.Host.KernelArguments
	if n.InstallDisk != "" {
		compileNode, key, arguments = p.compiler.Compile, "install.kernelArguments", n.Install.KernelArguments
	}
	config, problems := compileNode(n)
	if p.problems = append(p.problems, problems...); problems.HasErrors() {
		return
	}
	if config.HoldsAuthorityKey && !p.ExposeControlPlane {
		p.Notes = append(p.Notes, fmt.Sprintf(
			"%s is left out: its config holds a CA key, which anyone on the boot network could fetch; --expose-control-plane allows that", n.Name))
		return
	}

	t := &netboot.Target{
		Name: n.Name, OS: string(n.OS), Arch: string(n.Arch), MACs: netboot.MACs(n), Pool: n.Pool,
		Files: p.files(n), Arguments: arguments, InstallDisk: n.InstallDisk,
		Ignition: p.ignition(n, config.Ignition),
		ConfigInitrd: func(ignition []byte) ([]byte, error) {
			return initrd.Gzip(configInInitrd[n.OS], ignition)
		},
	}
	if n.OS == cluster.Flatcar {
		// Its initramfs reads ip= and makes no bond or VLAN: parse-ip-for-networkd.sh in flatcar/bootengine.
		asked := slices.ContainsFunc(arguments, makesLink)
		t.OfflineInitramfs = asked || n.Link.Bond != nil || n.Link.VLAN != 0
		if asked {
			p.problems.Notef(n.Source(key), key, "Flatcar's initramfs ignores bond= and vlan=, and needs no network, "+
				"since the config comes as an initrd; remove them and their ip=, and set link instead")
		}
	}
	if n == p.AdoptInto {
		t.AdoptsUpTo = n.MaxNodes
	}
	if n.InstallDisk == "" && n.Has(cluster.RoleEtcd) {
		p.problems.Warnf(n.Source("name"), "", "%s holds etcd data and would run from memory, so a reboot loses that data; set installDisk", n.Name)
	}
	p.Targets = append(p.Targets, t)
}

func makesLink(argument string) bool {
	return strings.HasPrefix(argument, "bond=") || strings.HasPrefix(argument, "vlan=")
}

var configInInitrd = map[cluster.OS]string{cluster.Flatcar: initrd.FlatcarConfig, cluster.FedoraCoreOS: initrd.FCOSConfig}

func (p *planner) files(n *cluster.Node) (files netboot.Files) {
	published, err := osrelease.FilesOf(p.cluster, n, osrelease.PXE)
	if err != nil {
		p.problems.Errorf(n.Source("os"), "os", "%v", err)
	}
	for _, f := range published {
		switch f.Role {
		case osrelease.Kernel:
			files.Kernel = f.Path
		case osrelease.Initrd:
			files.Initrd = f.Path
		case osrelease.Rootfs:
			files.Rootfs = f.Path
		case osrelease.Image:
			// flatcar-install checks the signature itself.
			files.Install = append(files.Install, f.Path, f.Path+".sig")
		}
	}
	return files
}

func (p *planner) ignition(n *cluster.Node, config []byte) func(netboot.Installer) ([]byte, error) {
	if n.InstallDisk == "" {
		return func(netboot.Installer) ([]byte, error) { return config, nil }
	}
	wrap := func(to netboot.Installer) ([]byte, diag.List) {
		return installer.Config(p.compiler, p.cluster, n, installer.Options{
			Ignition: config, Mirror: string(to.Mirror), DoneURL: to.DoneURL, FailedURL: to.FailedURL, ExtraCA: to.CA,
		})
	}
	// A fault in install.butane is reported now, and not when a machine asks.
	_, problems := wrap(netboot.Installer{})
	p.problems = append(p.problems, problems...)
	return func(to netboot.Installer) ([]byte, error) {
		ignition, problems := wrap(to)
		return ignition, problems.Err()
	}
}

// otherMACs returns the cards that belong to some node and boot nothing.
func otherMACs(c *cluster.Cluster, targets []*netboot.Target) map[netboot.MAC]string {
	others := map[netboot.MAC]string{}
	for _, n := range c.Nodes {
		for _, mac := range netboot.MACs(n) {
			others[mac] = n.Name
		}
		if n.Link.Bond == nil {
			continue
		}
		for _, member := range n.Link.Bond.Members {
			if mac, err := netboot.ParseMAC(member); err == nil {
				others[mac] = n.Name
			}
		}
	}
	for _, t := range targets {
		for _, mac := range t.MACs {
			delete(others, mac)
		}
	}
	return others
}

func someOf(names []string) string {
	const most = 8
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
