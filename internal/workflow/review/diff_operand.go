package review

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/parbake/parbake/internal/workflow/fleetdiff"
	"github.com/parbake/parbake/internal/workflow/revision"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// An operand is one side of a diff.
type operand struct {
	path string
	old  bool
	// rename gives the files of a git revision the names that git has for them.
	rename *strings.Replacer

	side fleetdiff.Side
	// cluster is nil unless the operand is a cluster file.
	cluster *cluster.Cluster

	mu       sync.Mutex
	problems diag.List
}

// checkOut points the operand at its path in a git revision.
func (o *operand) checkOut(ctx context.Context, rev string) (*revision.Checkout, error) {
	checkout, err := revision.Extract(ctx, rev, o.path)
	if err != nil {
		return nil, err
	}
	o.path = checkout.Path
	o.rename = strings.NewReplacer(checkout.Root+string(filepath.Separator), rev+":")
	return checkout, nil
}

// keep keeps problems to be reported later. The old side's warnings are dropped: nobody can act on them.
func (o *operand) keep(problems diag.List) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range problems {
		if o.rename != nil {
			p.File = o.rename.Replace(p.File)
			p.Message = o.rename.Replace(p.Message)
		}
		if !o.old || p.Severity == diag.Error {
			o.problems = append(o.problems, p)
		}
	}
}

func (o *operand) read(ctx context.Context) error {
	info, err := os.Stat(o.path)
	if errors.Is(err, fs.ErrNotExist) && o.rename != nil {
		// The file is new since that revision, and so are all its nodes.
		return nil
	}
	if err == nil && info.IsDir() {
		o.side, err = fleetdiff.Folder(o.path)
		return err
	}
	file, err := Read(ctx, o.path)
	if err != nil {
		return err
	}
	if file.IsConfig {
		o.side = fleetdiff.Config(file.Path, file.Data)
		return nil
	}
	var problems diag.List
	o.cluster, problems = cluster.Parse(file.Path, file.Data)
	o.keep(problems)
	return nil
}

// compileWith makes the side of an operand that is a cluster file. Its problems are kept.
func (o *operand) compileWith(keys *secretsFile) {
	if o.cluster == nil {
		return
	}
	bundle, problems := keys.bundleFor(o.cluster)
	o.keep(problems)
	if problems.HasErrors() {
		return
	}
	newCompiler := compile.New
	if o.old {
		newCompiler = compile.NewLenient
	}
	compiler, problems := newCompiler(o.cluster, bundle)
	o.keep(problems)
	if problems.HasErrors() {
		return
	}
	o.side = fleetdiff.Cluster(o.cluster, func(n *cluster.Node) ([]byte, error) {
		config, problems := compiler.Compile(n)
		o.keep(problems)
		if problems.HasErrors() {
			return nil, problems.Err()
		}
		return config.Ignition, nil
	})
}
