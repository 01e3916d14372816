package main

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/artifact"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/internal/workflow/packer"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

type packerOptions struct {
	output, image string
	cache         artifact.Cache
	nodes         []string
}

func newExportPackerCommand(a *app) *cobra.Command {
	var options packerOptions
	cmd := &cobra.Command{
		Use:   "packer FILE -o DIR",
		Short: "Write Packer templates that make an image for each node",
		Long: `Writes a build that bakes each node's image without booting it, and values for
cloud builders. For Flatcar, DIR/qemu holds a build that boots the image, runs
your scripts and re-arms its first boot.`,
		Example: `  parbake export packer cluster.yaml -o packer
  packer build -var image=stock.qcow2 packer`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.exportPacker(cmd.Context(), args[0], options) },
	}
	cmd.Flags().StringVarP(&options.output, "output", "o", "", "write the templates to `DIR`")
	cmd.Flags().StringVar(&options.image, "image", "", "make `IN` the default of the variable image")
	cmd.Flags().StringVar((*string)(&options.cache), "cache", "", "without that, take stock images from this `DIR` of fetch (default: parbake in the user's cache folder)")
	nodesFlag(cmd, &options.nodes)
	a.secretsFlag(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func (a *app) exportPacker(ctx context.Context, file string, options packerOptions) error {
	c, nodes, err := a.loadNodes(file, options.nodes)
	if err != nil {
		return err
	}
	inputs := append(a.inputsOf(c), fileInput(options.image, "the input image")...)
	out, err := outdir.Open(options.output, inputs...)
	if err != nil {
		return err
	}
	defer out.Close()
	export, err := a.packerExport(ctx, c, nodes, options)
	if err != nil {
		return err
	}
	files, err := export.Files()
	if err != nil {
		return err
	}
	for name, data := range files {
		if err := out.Write(name, data, packer.Mode(name)); err != nil {
			return err
		}
	}
	// The templates name only this run's nodes, even if that is not all of them.
	if _, err := out.Commit(func(name string) bool { return slices.Contains([]string{"configs", "build", "qemu"}, path.Dir(name)) }); err != nil {
		return err
	}
	if a.format == "text" {
		fmt.Fprintf(a.stdout, "Wrote templates for %s to %s\nBake with: packer build -var image=STOCK %[2]s\n", count(len(nodes), "node"), options.output)
		if export.Boots() {
			fmt.Fprintf(a.stdout, "Or provision first: packer build -var image=STOCK -var 'scripts=[\"SCRIPT\"]' %s\n", filepath.Join(options.output, "qemu"))
		}
	}
	return a.resultAsJSON(map[string]any{"files": slices.Sorted(maps.Keys(files))})
}

func (a *app) packerExport(ctx context.Context, c *cluster.Cluster, nodes []*cluster.Node, options packerOptions) (packer.Export, error) {
	export := packer.Export{Cluster: c.Name}
	compiler, err := a.compiler(c)
	if err != nil {
		return export, err
	}
	// Packer may run in any folder.
	if options.image != "" {
		if export.Image, err = filepath.Abs(options.image); err != nil {
			return export, err
		}
	}
	cache, noCache := cacheOrDefault(options.cache)

	var problems diag.List
	for _, n := range nodes {
		config, found := compiler.Compile(n)
		if problems = append(problems, found...); config == nil || ctx.Err() != nil {
			continue
		}
		node := packer.Node{Name: n.Name, Release: osrelease.Of(c, n), Ignition: config.Ignition}
		if files, unpinned := node.Files(osrelease.QEMU); unpinned == nil && noCache == nil {
			if node.StockImage, err = filepath.Abs(cache.File(files[0].Path)); err != nil {
				return export, err
			}
		}
		export.Nodes = append(export.Nodes, node)
	}
	if err := cmp.Or(ctx.Err(), a.report(problems)); err != nil {
		return export, err
	}
	// A cluster with no secrets has no seed to derive the key from.
	if export.BuildKey = a.bundle.BuildKey(); export.BuildKey == nil {
		export.BuildKey, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	return export, err
}
