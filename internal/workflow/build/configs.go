package build

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/project"
)

// ConfigOptions adjust WriteConfigs.
type ConfigOptions struct {
	// Butane also writes each config as NODE.bu.
	Butane bool
	// Progress is as in project.Options, and must be set.
	Progress func(nodes int) (step, end func())
}

// Written says what WriteConfigs did.
type Written struct {
	Configs int
	// Removed are the files of earlier runs that are gone.
	Removed []string
}

// WriteConfigs is a whole run that writes NODE.ign for each node.
func WriteConfigs(ctx context.Context, p *project.Project, target Options, opts ConfigOptions) (Written, error) {
	r, err := start(ctx, p, target, p.Prepare)
	if err != nil {
		return Written{}, err
	}
	removed, err := r.writeConfigs(ctx, opts)
	return Written{Configs: len(r.Nodes), Removed: removed}, err
}

func (r *Run) writeConfigs(ctx context.Context, opts ConfigOptions) (removed []string, err error) {
	out, err := r.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	step, end := opts.Progress(len(r.Nodes))
	problems, err := r.Compiler.Each(ctx, r.Nodes, func(n *cluster.Node, config *compile.Config) error {
		step()
		return writeConfig(out, n.Name, config, opts.Butane)
	})
	end()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(r.Project.CheckPins(), r.Report(problems)); err != nil {
		return nil, err
	}
	return out.Commit(func(name string) bool {
		// A .bu left from an earlier build would not match its node's new config.
		ext := filepath.Ext(name)
		isConfig := filepath.Dir(name) == "." && (ext == ".ign" || ext == ".bu")
		return isConfig && r.Replaces(strings.TrimSuffix(name, ext))
	})
}

func writeConfig(out *outdir.Writer, name string, config *compile.Config, butane bool) error {
	if err := out.Write(name+".ign", config.Ignition, 0o600); err != nil {
		return err
	}
	if !butane {
		return nil
	}
	source, err := config.Butane()
	if err != nil {
		return err
	}
	return out.Write(name+".bu", source, 0o600)
}
