package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/image"
)

type bakeFlags struct {
	image, out, ignition string
	install              bool
	options              image.Options
	// inputs are the files that no image may replace.
	inputs output.Inputs
}

func newBakeCommand(a *app) *cobra.Command {
	var f bakeFlags
	cmd := &cobra.Command{
		Use:   "bake {FILE NODE... | --ignition CONFIG} --image IN -o OUT",
		Short: "Put a node's config into a disk image, ISO or initrd",
		Long: `Put a node's config into a copy of a Flatcar or Fedora CoreOS disk image, ISO or
PXE initrd. It needs no root, no mount and no virtual machine.

The input may be raw or qcow2, and compressed. With several nodes OUT is a
folder, and the input is unpacked once. The result holds the node's credentials.`,
		Example: `  parbake bake cluster.yaml w1 --image flatcar_production_image.bin.bz2 -o w1.qcow2
  parbake bake cluster.yaml cp1 w1 w2 --image fedora-coreos-live.iso --install -o isos
  parbake bake --ignition any.ign --image stock.raw -o baked.raw`,
		Args: func(_ *cobra.Command, args []string) error { return f.check(args) },
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), a, args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.image, "image", "", "the stock image, `IN`, which is never changed")
	flags.StringVarP(&f.out, "output", "o", "", "write to `OUT`: a file, or a folder for several nodes")
	flags.StringVar((*string)(&f.options.Format), "disk-format", "", "write a disk in this `FORMAT`, raw or qcow2 (default: by OUT's extension, else as the input)")
	flags.BoolVar(&f.install, "install", false, "make an ISO or initrd that erases the node's installDisk and installs to it")
	flags.BoolVar(&f.options.Base, "base", false, "write Flatcar's base config, so that user-data still merges on top")
	flags.BoolVar(&f.options.Force, "force", false, "replace a config that the image already holds")
	flags.StringVar(&f.ignition, "ignition", "", "bake this Ignition `CONFIG`, or - for standard input, instead of a node's")
	flags.StringVar((*string)(&f.options.OS), "os", "", "with --ignition, refuse an image of any `OS` but this: flatcar or fcos")
	flags.StringVar(&f.options.Arch, "arch", "", "with --ignition, refuse an image of any `ARCH` but this: amd64 or arm64")
	a.secretsFlag(cmd)
	return cmd
}

func (f *bakeFlags) check(args []string) error {
	switch o := f.options; {
	case f.ignition == "" && len(args) < 2:
		return usagef("bake needs a cluster file and a node, or --ignition")
	case f.ignition != "" && len(args) > 0:
		return usagef("--ignition takes the place of the cluster file and the node; give one or the other")
	case f.image == "":
		return usagef("bake needs the stock image: --image IN (parbake fetch --os-image downloads one)")
	case f.out == "":
		return usagef("bake needs an output: -o OUT")
	case f.ignition != "" && f.install:
		return usagef("--install needs a cluster file, for the node's installDisk")
	case f.install && o.Base:
		return usagef("--install and --base do not go together")
	case f.ignition == "" && (o.OS != "" || o.Arch != ""):
		return usagef("--os and --arch go with --ignition; a node has its own")
	case !slices.Contains([]image.OS{"", image.Flatcar, image.FCOS}, o.OS):
		return usagef("--os is flatcar or fcos, not %q", o.OS)
	case !slices.Contains([]string{"", "amd64", "arm64"}, o.Arch):
		return usagef("--arch is amd64 or arm64, not %q", o.Arch)
	case !slices.Contains([]image.Format{"", image.Raw, image.QCOW2}, o.Format):
		return usagef("--disk-format is raw or qcow2, not %q", o.Format)
	}
	return nil
}

// loaf is one image to bake.
type loaf struct {
	name    string // of the node, or of the config file
	config  []byte
	options image.Options
	out     string
}

// recipe gives the loaves for a kind of image. All that can be refused without
// the image has been by the time there is one, since unpacking may take a minute.
type recipe func(image.Info) ([]loaf, error)

func (f *bakeFlags) run(ctx context.Context, a *app, args []string) error {
	var prepare recipe
	var err error
	f.inputs = slices.Concat(fileInput(f.image, "the input image"), fileInput(f.ignition, "the config to bake"))
	if f.ignition != "" {
		prepare, err = f.readyMade(a)
	} else {
		prepare, err = f.fromCluster(a, args[0], args[1:])
	}
	if err != nil {
		return err
	}

	info, err := os.Stat(f.out)
	toFolder := len(args) > 2 || strings.HasSuffix(f.out, "/") || err == nil && info.IsDir()
	if !toFolder {
		if err := f.inputs.Check(f.out); err != nil {
			return err
		}
	}
	// Unpacking xz takes 64 MiB, which should not come on top of other garbage, or stay.
	debug.FreeOSMemory()
	// The default temporary folder is often in memory, and too small for a disk.
	stock, err := image.Open(ctx, f.image, image.OpenOptions{
		TempDir:  nearestFolder(f.out),
		Progress: func(size int64) io.WriteCloser { return a.progress("Unpacking "+filepath.Base(f.image), 0, size) },
	})
	if err != nil {
		return err
	}
	defer stock.Close()
	debug.FreeOSMemory()

	loaves, err := prepare(stock.Info)
	if err != nil {
		return err
	}
	for i := range loaves {
		if err := loaves[i].place(f.out, toFolder, stock.Info); err != nil {
			return err
		}
		if err := a.checkLoaf(ctx, stock, loaves[i]); err != nil {
			return err
		}
	}
	if err := f.prepareOutputs(loaves, toFolder); err != nil {
		return err
	}
	return a.bake(ctx, stock, loaves)
}

// prepareOutputs refuses the images as a whole if any has no place, and keeps them out of git.
func (f *bakeFlags) prepareOutputs(loaves []loaf, toFolder bool) error {
	var paths []string
	for _, l := range loaves {
		paths = append(paths, l.out)
	}
	if toFolder {
		if _, err := f.inputs.MkdirAll(f.out, 0o700); err != nil {
			return err
		}
	}
	if err := f.inputs.Check(paths...); err != nil {
		return err
	}
	return output.KeepOutOfGit(paths...)
}

func (a *app) checkLoaf(ctx context.Context, stock *image.Image, l loaf) error {
	warnings, err := stock.Check(ctx, l.config, l.options)
	if errors.Is(err, image.ErrHasConfig) {
		return fmt.Errorf("%w; pass --force to replace it", err)
	} else if err != nil {
		return fmt.Errorf("cannot bake %s: %w", l.name, err)
	}
	return a.report(l.problems(warnings, nil))
}

func (a *app) bake(ctx context.Context, stock *image.Image, loaves []loaf) error {
	type baked struct {
		Path   string `json:"path"`
		Config string `json:"config"`
		image.Result
	}
	var images []baked
	for _, l := range loaves {
		result, err := stock.Bake(ctx, l.out, l.config, l.options)
		if err != nil {
			return err
		}
		if err := a.report(l.problems(result.Warnings, result.Notes)); err != nil {
			return err
		}
		images = append(images, baked{l.out, l.name, result})
		if a.format == "text" {
			fmt.Fprintf(a.stdout, "Wrote %s, a %s with the config of %s\n", l.out, result.Info, l.name)
			if result.KernelArguments != nil {
				fmt.Fprintf(a.stdout, "Boot it with the kernel arguments: %s\n", strings.Join(result.KernelArguments, " "))
			}
		}
	}
	return a.resultAsJSON(map[string]any{"images": images})
}

func (l *loaf) problems(warnings, notes []string) (problems diag.List) {
	for _, warning := range warnings {
		problems.Warnf(diag.Position{File: l.out}, "", "%s", warning)
	}
	for _, note := range notes {
		problems.Notef(diag.Position{File: l.out}, "", "%s", note)
	}
	return problems
}

// place names the output, or takes the disk's format from the name that it was given.
func (l *loaf) place(out string, toFolder bool, stock image.Info) error {
	if toFolder {
		extension := map[image.Kind]string{image.ISO: "iso", image.Initrd: "img"}[stock.Kind]
		if stock.Kind == image.Disk {
			extension = string(cmp.Or(l.options.Format, stock.Format))
		}
		l.out = filepath.Join(out, strings.TrimSuffix(filepath.Base(l.name), ".ign")+"."+extension)
		return nil
	}
	l.out = out
	switch extension := strings.ToLower(filepath.Ext(out)); extension {
	case ".qcow2":
		l.options.Format = cmp.Or(l.options.Format, image.QCOW2)
	case ".raw", ".bin":
		l.options.Format = cmp.Or(l.options.Format, image.Raw)
	case ".iso":
		if stock.Kind != image.ISO {
			return fmt.Errorf("%s would be a %s, not an ISO; bake the vendor's ISO, or choose another name", out, stock)
		}
	case ".xz", ".bz2", ".gz", ".zst", ".vmdk", ".vhd", ".vhdx", ".vdi", ".ova":
		if stock.Kind != image.Initrd {
			return fmt.Errorf("bake does not write %s files; name the output .raw, .qcow2 or .iso, and convert it afterwards", extension)
		}
	}
	return nil
}

// nearestFolder returns path, or the closest folder above it that exists.
func nearestFolder(path string) string {
	for {
		if info, err := os.Stat(path); err == nil && info.IsDir() || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}
