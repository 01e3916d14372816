// Package medium decides which config and kernel arguments a node gets, by what it boots from.
package medium

import (
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/workflow/installer"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// Medium is what a machine boots from.
type Medium string

const (
	// Disk holds the installed node.
	Disk Medium = "disk"
	// Live is an ISO or a network boot that runs the node from memory.
	Live Medium = "live"
	// Installer is an ISO or a network boot that installs the node to its installDisk.
	Installer Medium = "installer"
)

// A Boot is a node, compiled for one medium.
type Boot struct {
	// KernelArguments go on the boot loader's line. A disk has none: Ignition sets them from the config.
	KernelArguments []string
	// ArgumentsKey is the key of the cluster file that they come from.
	ArgumentsKey string
	// HoldsAuthorityKey reports whether the config gives control of the cluster.
	HoldsAuthorityKey bool

	medium   Medium
	compiler *compile.Compiler
	cluster  *cluster.Cluster
	node     *cluster.Node
	// config is the node's own, which an installer carries inside.
	config []byte
}

// Compile compiles a node of c for the medium. It returns nil if any problem is an error.
func (m Medium) Compile(compiler *compile.Compiler, c *cluster.Cluster, n *cluster.Node) (*Boot, diag.List) {
	boot := &Boot{medium: m, compiler: compiler, cluster: c, node: n}
	compileNode := compiler.Compile
	switch m {
	case Live:
		// A live system has no boot loader for Ignition to edit, so its arguments go on the line.
		compileNode = compiler.Live
		boot.KernelArguments = n.Host.KernelArguments
		boot.ArgumentsKey = "host.kernelArguments"
	case Installer:
		boot.KernelArguments = n.Install.KernelArguments
		boot.ArgumentsKey = "install.kernelArguments"
	}
	config, problems := compileNode(n)
	if problems.HasErrors() {
		return nil, problems
	}
	boot.config = config.Ignition
	boot.HoldsAuthorityKey = config.HoldsAuthorityKey
	return boot, problems
}

// Ignition returns the config of the system that the medium starts. Only an installer
// reads the options, and only it can have problems. It may be called concurrently.
func (b *Boot) Ignition(opts installer.Options) ([]byte, diag.List) {
	if b.medium != Installer {
		return b.config, nil
	}
	return installer.Config(b.compiler, b.cluster, b.node, b.config, opts)
}

// LosesEtcdData reports whether the node is a member of etcd that keeps its data in memory.
func (b *Boot) LosesEtcdData() bool {
	keepsEtcd := func(disk cluster.Disk) bool { return disk.Mount == cluster.EtcdDataDir && !disk.Wipe }
	return b.medium == Live && b.node.Has(cluster.RoleEtcd) && !slices.ContainsFunc(b.node.Disks, keepsEtcd)
}

// Warnings says what speaks against this medium for the node.
func (b *Boot) Warnings() (problems diag.List) {
	if b.LosesEtcdData() {
		problems.Add(rule.EtcdInMemory.Problem(b.node.Source("name"), "",
			"%s holds etcd data and would run from memory, so a reboot loses that data; set installDisk", b.node.Name))
	}
	return problems
}
