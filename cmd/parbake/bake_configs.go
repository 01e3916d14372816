package main

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/parbake/parbake/internal/workflow/installer"
	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/internal/workflow/userdata"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/image"
)

// maxIgnitionSize keeps an image that was given as the config out of memory.
const maxIgnitionSize = 64 << 20

func (f *bakeFlags) readyMade(a *app) (recipe, error) {
	name, source := "stdin", a.stdin
	if f.ignition != "-" {
		file, err := os.Open(f.ignition)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		name, source = f.ignition, file
	}
	config, err := io.ReadAll(io.LimitReader(source, maxIgnitionSize+1))
	if err != nil {
		return nil, err
	} else if len(config) > maxIgnitionSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a config", name, maxIgnitionSize>>20)
	}
	return func(image.Info) ([]loaf, error) {
		return []loaf{{name: name, config: config, options: f.options}}, nil
	}, nil
}

func (f *bakeFlags) fromCluster(a *app, file string, names []string) (recipe, error) {
	c, nodes, err := a.loadNodes(file, names)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(f.image); err != nil {
		return nil, err // before a first run makes the secrets
	}
	f.inputs = append(f.inputs, a.inputsOf(c)...)
	compiler, err := a.compiler(c)
	if err != nil {
		return nil, err
	}
	return func(stock image.Info) ([]loaf, error) {
		if f.install && stock.Kind == image.Disk {
			return nil, fmt.Errorf("%s is a %s, which is installed already; --install needs an ISO or an initrd", f.image, stock)
		}
		var loaves []loaf
		var problems diag.List
		for _, n := range nodes {
			l, more := f.nodeLoaf(compiler, c, n, stock)
			loaves, problems = append(loaves, l), append(problems, more...)
		}
		if err := a.report(problems); err != nil {
			return nil, err
		}
		for _, n := range nodes {
			if f.install {
				a.notef("The image of %s erases %s each time that it boots, without asking: put the disk first in the boot order.", n.Name, n.InstallDisk)
			} else if stock.Kind != image.Disk && n.InstallDisk != "" {
				a.notef("%s will run from memory; pass --install to install it to %s.", n.Name, n.InstallDisk)
			}
		}
		return loaves, nil
	}, nil
}

func (f *bakeFlags) nodeLoaf(
	compiler *compile.Compiler, c *cluster.Cluster, n *cluster.Node, stock image.Info,
) (loaf, diag.List) {
	l := loaf{name: n.Name, options: f.options}
	l.options.OS, l.options.Arch = image.OS(n.OS), string(n.Arch)
	fromMemory := stock.Kind != image.Disk && !f.install

	build := compiler.Compile
	if fromMemory {
		build = compiler.Live
	}
	config, problems := build(n)
	if problems.HasErrors() {
		return l, problems
	}
	l.config = config.Ignition
	if f.options.Base {
		var err error
		if l.config, err = userdata.AsBase(config.Ignition); err != nil {
			problems.Errorf(n.Source("name"), "", "base config of %s: %v", n.Name, err)
		}
	}
	switch {
	case fromMemory:
		l.options.KernelArguments = n.Host.KernelArguments
		problems.Notef(diag.Position{}, "", "%s", netboot.MemoryNote)
		if n.Has(cluster.RoleEtcd) {
			problems.Warnf(n.Source("name"), "",
				"%s holds etcd, whose data a reboot from this %s would lose; set installDisk and pass --install",
				n.Name, stock.Kind)
		}
	case f.install:
		var more diag.List
		l.config, more = installer.Config(compiler, c, n, installer.Options{Ignition: config.Ignition})
		l.options.KernelArguments, problems = n.Install.KernelArguments, append(problems, more...)
	}
	l.options.KernelArguments = slices.Concat(rootfsArguments(c, n, stock), l.options.KernelArguments)
	return l, problems
}

// rootfsArguments tells an initrd of Fedora CoreOS where the rest of its release is.
// If that is not known, or cannot go on a kernel line, baking says what to add.
func rootfsArguments(c *cluster.Cluster, n *cluster.Node, stock image.Info) []string {
	if stock.Kind != image.Initrd {
		return nil
	}
	// The initrd refuses the rootfs of any other version, such as one that the lock has moved on to.
	release := osrelease.Of(c, n)
	release.Version = stock.Version
	files, _ := release.Files(osrelease.PXE)
	i := slices.IndexFunc(files, func(f osrelease.File) bool { return f.Role == osrelease.Rootfs })
	if i < 0 {
		return nil
	}
	address := files[i].URL
	if c.Artifacts.Mirror != "" {
		mirror, err := netboot.ParseURL(c.Artifacts.Mirror)
		if err != nil {
			return nil
		}
		address = mirror.Join(files[i].Path)
	}
	return []string{"coreos.live.rootfs_url=" + address}
}
