package packer

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/parbake/parbake/internal/workflow/artifact"
	"github.com/parbake/parbake/internal/workflow/build"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/project"
)

// Options say where the templates look for stock images.
type Options struct {
	// Image, if set, is the default of the variable image.
	Image string
	// Cache, if set, holds each node's stock image otherwise.
	Cache artifact.Cache
}

// Result describes what Write wrote.
type Result struct {
	// Files are relative paths, sorted.
	Files []string `json:"files"`
	// Boots is set if the folder qemu holds a build that boots the images.
	Boots bool `json:"-"`
}

// Write writes the templates and the configs for the nodes of a run.
func Write(ctx context.Context, run *build.Run, opts Options) (Result, error) {
	export, err := newExport(ctx, run, opts)
	if err != nil {
		return Result{}, err
	}
	files, err := export.Files()
	if err != nil {
		return Result{}, err
	}
	out, err := run.Open(ctx)
	if err != nil {
		return Result{}, err
	}
	defer out.Close()
	for name, data := range files {
		if err := out.Write(name, data, modeOf(name)); err != nil {
			return Result{}, err
		}
	}
	// The templates name only this run's nodes, even if that is not all of them.
	_, err = out.Commit(func(name string) bool {
		return slices.Contains([]string{"configs", "build", "qemu"}, path.Dir(name))
	})
	return Result{Files: slices.Sorted(maps.Keys(files)), Boots: export.Boots()}, err
}

// newExport compiles the nodes. It makes every path absolute, since Packer may run in any folder.
func newExport(ctx context.Context, run *build.Run, opts Options) (export Export, err error) {
	c := run.Project.Cluster()
	export.Cluster = c.Name
	if opts.Image != "" {
		if export.Image, err = filepath.Abs(opts.Image); err != nil {
			return export, err
		}
	}
	var problems diag.List
	for _, n := range run.Nodes {
		if err := ctx.Err(); err != nil {
			return export, err
		}
		config, found := run.Compiler.Compile(n)
		problems = append(problems, found...)
		if config == nil {
			continue
		}
		node := Node{Name: n.Name, Release: osrelease.Of(c, n), Ignition: config.Ignition}
		if node.StockImage, err = cachedImage(opts.Cache, node.Release); err != nil {
			return export, err
		}
		export.Nodes = append(export.Nodes, node)
	}
	if err := run.Report(problems); err != nil {
		return export, err
	}
	export.BuildKey, err = buildKey(ctx, run.Project)
	return export, err
}

// cachedImage returns where fetch puts a release's QEMU image, or nothing if that is not known.
func cachedImage(cache artifact.Cache, release osrelease.Release) (string, error) {
	files, _ := release.Files(osrelease.QEMU) // there are none while the version is not pinned
	if cache == "" || len(files) == 0 {
		return "", nil
	}
	return filepath.Abs(cache.File(files[0].Path))
}

func buildKey(ctx context.Context, p *project.Project) (*ecdsa.PrivateKey, error) {
	bundle, err := p.Secrets(ctx)
	if err != nil {
		return nil, err
	}
	if key := bundle.BuildKey(); key != nil {
		return key, nil
	}
	// A cluster with no secrets has no seed to derive the key from.
	return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
}

// modeOf returns the permissions of one of the files. Configs and keys are private.
func modeOf(name string) fs.FileMode {
	if ext := path.Ext(name); ext == ".ign" || ext == ".pem" {
		return 0o600
	}
	return 0o644
}
