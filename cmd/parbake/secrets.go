package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/secrets"
)

func (a *app) secretsFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.secretsPath, "secrets", "",
		"read the secrets from `PATH` (- for stdin), and create no secrets file")
}

// compiler returns a compiler of configs that will boot. On a cluster's first use it
// creates the secrets and the lock, but only once every node has passed its checks.
func (a *app) compiler(c *cluster.Cluster) (*compile.Compiler, error) {
	return a.compilerAfter(c, unpinned(c))
}

// compilerAfter is compiler with the problems to report before anything is written.
func (a *app) compilerAfter(c *cluster.Cluster, known diag.List) (*compile.Compiler, error) {
	checked := false
	if a.secretsPath == "" && secrets.Missing(c) {
		if err := a.createSecrets(c, known); err != nil {
			return nil, err
		}
		checked = true
	}
	bundle, err := a.useSecrets(c)
	if err != nil {
		return nil, err
	}
	compiler, problems := compile.New(c, bundle)
	saveLock := c.Lock.Changed() && (c.Lock.Exists() || a.secretsPath == "")
	if compiler != nil && saveLock && !checked {
		problems = append(problems, a.check(c, compiler)...)
	}
	if err := a.report(slices.Concat(problems, known)); err != nil || !saveLock {
		return compiler, err
	}
	verb := "Updated"
	if !c.Lock.Exists() {
		verb = "Created"
	}
	if err := c.Lock.Save(); err != nil {
		return nil, err
	}
	a.notef("%s %s: commit it with the cluster file.", verb, c.Lock.Path)
	return compiler, nil
}

func (a *app) createSecrets(c *cluster.Cluster, known diag.List) error {
	trial, problems := compile.New(c, secrets.Generate(c, time.Now()))
	if trial != nil {
		problems = append(problems, a.check(c, trial)...)
	}
	if problems.HasErrors() {
		return a.report(problems)
	}
	if err := a.report(slices.Concat(problems, known)); err != nil {
		return err
	}
	created, err := secrets.Create(c)
	if created {
		a.notef("Created %s: it holds the cluster's keys. Back it up; .gitignore keeps it out of git.", c.SecretsPath())
	}
	return err
}

// preview returns a compiler of configs to read. It creates nothing, and needs no secrets unless asked to reveal them.
func (a *app) preview(c *cluster.Cluster, reveal bool) (*compile.Compiler, error) {
	var bundle *secrets.Bundle
	if reveal && (a.secretsPath != "" || !secrets.Missing(c)) {
		var err error
		if bundle, err = a.readSecrets(c); err != nil {
			return nil, err
		}
	}
	compiler, problems := compile.New(c, bundle)
	return compiler, a.report(problems)
}

// useSecrets is readSecrets for a command that writes. It also keeps out of git a
// secrets file that parbake did not put there, such as one from a backup.
func (a *app) useSecrets(c *cluster.Cluster) (*secrets.Bundle, error) {
	bundle, err := a.readSecrets(c)
	if err != nil || a.secretsPath == "-" {
		return bundle, err
	}
	path := cmp.Or(a.secretsPath, c.SecretsPath())
	added, err := output.KeepExistingOutOfGit(path)
	if added && err == nil {
		a.notef("Added %s to .gitignore: it holds the cluster's keys.", path)
	}
	return bundle, err
}

func (a *app) readSecrets(c *cluster.Cluster) (*secrets.Bundle, error) {
	var bundle *secrets.Bundle
	var problems diag.List
	switch a.secretsPath {
	case "":
		bundle, problems = secrets.Open(c)
	case "-":
		bundle, problems = secrets.Read(c, "stdin", a.stdin)
	default:
		f, err := os.Open(a.secretsPath)
		if err != nil {
			return nil, fmt.Errorf("--secrets: %w", err)
		}
		defer f.Close()
		bundle, problems = secrets.Read(c, a.secretsPath, f)
	}
	a.bundle = bundle
	return bundle, a.report(problems)
}

// unpinned warns, once, if nodes would run downloads whose digests the lock does not hold.
func unpinned(c *cluster.Cluster) (problems diag.List) {
	missing := slices.DeleteFunc(compile.NeedsOf(c).Downloads, func(d compile.Download) bool { return c.Lock.Digests[d.Path] != "" })
	if len(missing) > 0 {
		problems.Warnf(diag.Position{File: c.Path}, "", "the lock pins no digest for %s, so nodes cannot verify what they run; pin with: parbake fetch %s",
			count(len(missing), "download"), c.Path)
	}
	return problems
}
