// Package plan decides which nodes of a cluster boot from the network, and
// compiles them into targets.
package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/initrd"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/workflow/installer"
	"github.com/parbake/parbake/internal/workflow/medium"
	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/project"
)

// A Plan is what will be served or exported.
type Plan struct {
	Targets []*netboot.Target
	// Untouched holds the nodes that the options did not ask for.
	Untouched []*cluster.Node
	// LeftOut holds every MAC of the cluster file that is no target's, with its node.
	LeftOut map[netboot.MAC]string
	// Notes say why nodes were left out. Leaving them out is no fault, so these are not warnings.
	Notes []string
	// Problems are for the caller to report. If none is an error, the plan has a target.
	Problems diag.List
}

type planner struct {
	Plan
	options  Options
	chosen   choice
	cluster  *cluster.Cluster
	compiler *compile.Compiler
}

// New compiles the nodes of a project that boot from the network.
func New(ctx context.Context, from *project.Project, opts Options) (*Plan, error) {
	chosen, err := choose(from, opts)
	if err != nil {
		return nil, err
	}
	compiler, err := from.Compiler(ctx)
	if err != nil {
		return nil, err
	}
	c := from.Cluster()
	p := &planner{options: opts, chosen: chosen, cluster: c, compiler: compiler}
	var withoutMAC []string
	for _, n := range chosen.nodes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if p.hasMachines(n) {
			p.add(n)
		} else {
			withoutMAC = append(withoutMAC, n.Name)
		}
	}
	if len(withoutMAC) > 0 {
		p.Notes = append(p.Notes, "left out for want of a mac: "+someOf(withoutMAC))
	}
	if slices.ContainsFunc(p.Targets, func(t *netboot.Target) bool { return !t.Installs() }) {
		p.Notes = append(p.Notes, netboot.MemoryNote)
	}
	if len(p.Targets) == 0 && !p.Problems.HasErrors() {
		p.Problems.Errorf(diag.Position{File: c.Path}, "", "no node is left to boot from the network")
	}
	p.Untouched = chosen.others(c)
	p.LeftOut = otherMACs(c, p.Targets)
	return &p.Plan, nil
}

// hasMachines reports whether any machine that boots could be sent to the node.
func (p *planner) hasMachines(n *cluster.Node) bool {
	return len(n.MAC) > 0 || n == p.chosen.adoptInto || n.Pool && p.options.EveryPool
}

func (p *planner) add(n *cluster.Node) {
	m := medium.Live
	if n.InstallDisk != "" {
		m = medium.Installer
	}
	boot, problems := m.Compile(p.compiler, p.cluster, n)
	p.Problems = append(p.Problems, problems...)
	if boot == nil {
		return
	}
	if boot.HoldsAuthorityKey && !p.options.ExposeControlPlane {
		p.Notes = append(p.Notes, n.Name+" is left out: "+
			"its config holds a CA key, which anyone on the boot network could fetch; "+
			"--expose-control-plane allows that")
		return
	}

	t := &netboot.Target{
		Name:             n.Name,
		OS:               string(n.OS),
		Arch:             string(n.Arch),
		MACs:             netboot.MACs(n),
		Pool:             n.Pool,
		Files:            p.files(n),
		Arguments:        boot.KernelArguments,
		InstallDisk:      n.InstallDisk,
		OfflineInitramfs: p.initramfsIsOffline(n, boot),
		Ignition:         p.ignition(boot),
		ConfigInitrd: func(ignition []byte) ([]byte, error) {
			return initrd.Gzip(configInInitrd[n.OS], ignition)
		},
	}
	if n == p.chosen.adoptInto {
		t.AdoptsUpTo = n.MaxNodes
	}
	p.Problems = append(p.Problems, boot.Warnings()...)
	p.Targets = append(p.Targets, t)
}

// initramfsIsOffline reports whether the node needs a link that its initramfs cannot make. That of
// Flatcar reads ip= and makes no bond or VLAN: parse-ip-for-networkd.sh in flatcar/bootengine.
func (p *planner) initramfsIsOffline(n *cluster.Node, boot *medium.Boot) bool {
	if n.OS != cluster.Flatcar {
		return false
	}
	if slices.ContainsFunc(boot.KernelArguments, makesLink) {
		p.Problems.Add(rule.InitramfsLinkIgnored.Problem(n.Source(boot.ArgumentsKey), boot.ArgumentsKey,
			"Flatcar's initramfs ignores bond= and vlan=, and needs no network, since the config comes as an initrd; "+
				"remove them and their ip=, and set link instead"))
		return true
	}
	return n.Link.Bond != nil || n.Link.VLAN != 0
}

func makesLink(argument string) bool {
	return strings.HasPrefix(argument, "bond=") || strings.HasPrefix(argument, "vlan=")
}

var configInInitrd = map[cluster.OS]string{
	cluster.Flatcar:      initrd.FlatcarConfig,
	cluster.FedoraCoreOS: initrd.FCOSConfig,
}

func (p *planner) files(n *cluster.Node) (files netboot.Files) {
	published, err := osrelease.FilesOf(p.cluster, n, osrelease.PXE)
	if err != nil {
		p.Problems.Errorf(n.Source("os"), "os", "%v", err)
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

func (p *planner) ignition(boot *medium.Boot) func(netboot.Installer) ([]byte, error) {
	// A fault in install.butane is reported here, and not when a machine asks.
	_, problems := boot.Ignition(installer.Options{})
	p.Problems = append(p.Problems, problems...)
	return func(to netboot.Installer) ([]byte, error) {
		ignition, problems := boot.Ignition(installer.Options{
			Mirror:    string(to.Mirror),
			DoneURL:   to.DoneURL,
			FailedURL: to.FailedURL,
			ExtraCA:   to.CA,
		})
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
		for _, link := range n.Connections() {
			for _, mac := range link.MACs() {
				others[netboot.MAC(mac)] = n.Name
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
