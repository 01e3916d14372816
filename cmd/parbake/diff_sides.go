package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/internal/workflow/fleetdiff"
	"github.com/parbake/parbake/internal/workflow/revision"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/secrets"
)

// diffSides turns the operands of diff into two fleets.
type diffSides struct {
	*app
	before, after *operand
}

type operand struct {
	path string
	old  bool
	// rename gives the files of a git revision the names that git has for them.
	rename *strings.Replacer

	side    fleetdiff.Side
	cluster *cluster.Cluster

	mu       sync.Mutex
	problems diag.List
}

// checkOut points the operand at its path in a git revision.
func (o *operand) checkOut(ctx context.Context, rev string) (cleanUp func(), err error) {
	checkout, err := revision.Extract(ctx, rev, o.path)
	if err != nil {
		return nil, err
	}
	o.path, o.rename = checkout.Path, strings.NewReplacer(checkout.Root+string(filepath.Separator), rev+":")
	return func() { _ = checkout.Close() }, nil
}

// note keeps problems for later, and returns an error if they stop the work.
// The old side's warnings are dropped: nobody can act on them.
func (o *operand) note(problems diag.List) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range problems {
		if o.rename != nil {
			p.File, p.Message = o.rename.Replace(p.File), o.rename.Replace(p.Message)
		}
		if !o.old || p.Severity == diag.Error {
			o.problems = append(o.problems, p)
		}
	}
	if problems.HasErrors() {
		return exitError(exitTrouble)
	}
	return nil
}

func (d *diffSides) reportProblems() error {
	return cmp.Or(d.report(d.before.problems), d.report(d.after.problems))
}

// isMixed reports whether a cluster file is compared with configs that were built earlier.
func (d *diffSides) isMixed() bool {
	return d.before.cluster == nil && d.before.side.Len() > 0 && d.after.cluster != nil || d.before.cluster != nil && d.after.cluster == nil
}

// open reads both operands, and reports whether cluster files are compiled without their secrets.
func (d *diffSides) open(ctx context.Context, reveal bool) (placeholders bool, err error) {
	if err := cmp.Or(errors.Join(d.before.read(ctx), d.after.read(ctx)), d.reportProblems()); err != nil {
		return false, err
	}
	var found *secretsFile
	if reveal || d.isMixed() {
		if found, err = d.findSecrets(); err != nil {
			return false, err
		}
	}
	for _, o := range []*operand{d.before, d.after} {
		o.compileWith(found)
	}
	return found == nil, d.reportProblems()
}

func (o *operand) read(ctx context.Context) (err error) {
	switch stat, statErr := os.Stat(o.path); {
	case errors.Is(statErr, fs.ErrNotExist) && o.rename != nil:
		// The file is new since that revision, and so are all its nodes.
		return nil
	case statErr == nil && stat.IsDir():
		o.side, err = fleetdiff.Folder(o.path)
		return err
	}
	in, err := readInput(ctx, o.path)
	if err != nil || in.isConfig {
		o.side = fleetdiff.Config(in.path, in.data)
		return err
	}
	var problems diag.List
	o.cluster, problems = cluster.Parse(in.path, in.data)
	_ = o.note(problems) // reported once both sides are read
	return nil
}

// secretsFile is the one set of secrets under which both sides are compiled.
type secretsFile struct {
	name string
	data []byte
	// owner is the cluster whose lock they must match.
	owner *cluster.Cluster
}

// findSecrets prefers --secrets, then the new side's file, then the old side's. It returns nil if there is none.
func (d *diffSides) findSecrets() (*secretsFile, error) {
	for _, c := range []*cluster.Cluster{d.after.cluster, d.before.cluster} {
		if c == nil {
			continue
		}
		found := &secretsFile{name: cmp.Or(d.secretsPath, c.SecretsPath()), owner: c}
		var err error
		if found.name == "-" {
			found.data, err = yamldoc.ReadAll(d.stdin)
		} else {
			found.data, err = yamldoc.ReadFile(found.name)
		}
		switch {
		case err == nil || !secrets.Needed(c):
			return found, nil
		case d.secretsPath != "" || !errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s: %w", found.name, err)
		}
	}
	return nil, nil
}

func (s *secretsFile) bundleFor(c *cluster.Cluster) (*secrets.Bundle, diag.List) {
	switch {
	case s == nil:
		return nil, nil
	case !secrets.Needed(c):
		return secrets.Open(c)
	case s.data == nil:
		return nil, nil
	case c != s.owner:
		// If the other lock names other authorities, that is a difference to report, not an error.
		unlocked := *c
		unlocked.Lock = &cluster.Lock{Authorities: map[string]string{}}
		c = &unlocked
	}
	return secrets.Read(c, s.name, bytes.NewReader(s.data))
}

// compileWith makes the side of an operand that is a cluster file. Its problems are noted.
func (o *operand) compileWith(found *secretsFile) {
	if o.cluster == nil {
		return
	}
	bundle, problems := found.bundleFor(o.cluster)
	if o.note(problems) != nil {
		return
	}
	compiler, problems := compile.New(o.cluster, bundle)
	if o.note(problems) != nil {
		return
	}
	o.side = fleetdiff.Cluster(o.cluster, func(n *cluster.Node) ([]byte, error) {
		config, problems := compiler.Compile(n)
		if err := o.note(problems); err != nil {
			return nil, err
		}
		return config.Ignition, nil
	})
}
