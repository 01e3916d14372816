package project

import (
	"context"
	"fmt"
	"slices"

	"github.com/parbake/parbake/internal/workflow/installer"
	"github.com/parbake/parbake/internal/workflow/medium"
)

// Medium is what a machine boots from.
type Medium string

const (
	// Disk is a disk or a cloud's image, which becomes the node at its first boot.
	// Its config is the one that parbake build writes.
	Disk = Medium(medium.Disk)
	// Live is an ISO or a network boot that runs the node from memory.
	Live = Medium(medium.Live)
	// Installer is an ISO or a network boot that erases the node's installDisk, without asking, and installs to it.
	// Its config carries the config for Disk.
	Installer = Medium(medium.Installer)
)

// Config is what a node needs to boot from one medium. It holds the node's credentials.
type Config struct {
	// Ignition is the config as Ignition reads it: JSON of spec 3.4.0.
	Ignition []byte
	// KernelArguments are those of the cluster file that must go on the boot loader's line, beside what the OS
	// itself needs there. Disk has none, since Ignition sets them from the config.
	KernelArguments []string
	// HoldsAuthorityKey reports whether the config gives control of the cluster.
	HoldsAuthorityKey bool
}

// Config returns the config of the named node or pool for a medium.
// Like [Project.Compiler], it creates the secrets and the lock on a cluster's first use.
func (p *Project) Config(ctx context.Context, node string, m Medium) (*Config, error) {
	if m != Disk && m != Live && m != Installer {
		return nil, fmt.Errorf("the medium is %s, %s or %s, not %q", Disk, Live, Installer, m)
	}
	n, err := p.Node(node)
	if err != nil {
		return nil, err
	}
	compiler, err := p.Compiler(ctx)
	if err != nil {
		return nil, err
	}
	boot, ofNode := medium.Medium(m).Compile(compiler, p.cluster, n)
	if boot == nil {
		return nil, p.report(ofNode)
	}
	ignition, ofInstaller := boot.Ignition(installer.Options{})
	if err := p.report(slices.Concat(ofNode, ofInstaller, boot.Warnings())); err != nil {
		return nil, err
	}
	return &Config{
		Ignition:          ignition,
		KernelArguments:   slices.Clone(boot.KernelArguments),
		HoldsAuthorityKey: boot.HoldsAuthorityKey,
	}, nil
}
