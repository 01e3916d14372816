package project

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/secrets"
)

// A SecretsSource says where a project's secrets come from. The zero value is the file beside the cluster file.
// With any other source, neither a secrets file nor a lock is created; a lock that exists is kept up to date.
type SecretsSource struct {
	name   string
	reader io.Reader
}

// SecretsFile reads the secrets from a file or a named pipe.
func SecretsFile(path string) SecretsSource { return SecretsSource{name: path} }

// SecretsReader reads the secrets from r, when they are first needed. The name is for messages.
func SecretsReader(name string, r io.Reader) SecretsSource {
	return SecretsSource{name: name, reader: r}
}

func (s SecretsSource) isDefault() bool { return s.name == "" && s.reader == nil }

// file returns the path of a source that has one, such as standard input that a shell has opened on a file.
func (s SecretsSource) file() string {
	switch reader := s.reader.(type) {
	case nil:
		return s.name
	case *os.File:
		return reader.Name()
	}
	return ""
}

// Secrets returns the cluster's keys. On its first use it creates them and the lock, as [Project.Compiler] does.
// After that it needs none of the {env} and {file} values that configs need.
func (p *Project) Secrets(ctx context.Context) (*secrets.Bundle, error) {
	if p.compiler != nil {
		return p.bundle, nil
	}
	var err error
	if p.isFirstUse() {
		_, err = p.prepare(ctx, func(*compile.Compiler) diag.List { return nil })
	} else {
		err = p.useSecrets()
	}
	if err != nil {
		return nil, err
	}
	return p.bundle, nil
}

// Kubeconfig returns an administrator's kubeconfig, made from [Project.Secrets].
func (p *Project) Kubeconfig(ctx context.Context) ([]byte, error) {
	// A cluster that is about to be refused for having no Kubernetes gets no secrets.
	if p.cluster.RunsKubeadm() {
		if _, err := p.Secrets(ctx); err != nil {
			return nil, err
		}
	}
	return compile.Kubeconfig(p.cluster, p.bundle)
}

// isFirstUse reports whether the cluster needs keys, and has none anywhere.
func (p *Project) isFirstUse() bool {
	return p.options.Secrets.isDefault() && secrets.Missing(p.cluster)
}

// createSecrets writes the secrets file, unless a trial of every node with throwaway keys stops the work.
func (p *Project) createSecrets(ctx context.Context, advise adviser) error {
	trial, problems := compile.New(p.cluster, secrets.Generate(p.cluster, time.Now()))
	if trial != nil {
		found, err := p.check(ctx, trial)
		if err != nil {
			return err
		}
		problems = append(problems, found...)
	}
	if problems.HasErrors() {
		return p.report(problems)
	}
	if err := p.report(slices.Concat(problems, advise(trial))); err != nil {
		return err
	}
	created, err := secrets.Create(p.cluster)
	if created {
		p.wrotef("Created %s: it holds the cluster's keys. Back it up; .gitignore keeps it out of git.",
			p.cluster.SecretsPath())
	}
	return err
}

// useSecrets is readSecrets for a call that may write. It also keeps out of git a
// secrets file that parbake did not put there, such as one from a backup.
func (p *Project) useSecrets() error {
	if err := p.readSecrets(); err != nil {
		return err
	}
	if p.options.Secrets.reader != nil {
		return nil
	}
	path := p.secretsName()
	added, err := output.KeepExistingOutOfGit(path)
	if added && err == nil {
		p.wrotef("Added %s to .gitignore: it holds the cluster's keys.", path)
	}
	return err
}

// readSecrets sets p.bundle.
func (p *Project) readSecrets() error {
	if p.bundle != nil {
		return nil
	}
	bundle, problems, err := p.loadSecrets()
	if err != nil {
		return err
	}
	if err := p.report(problems); err != nil {
		return err
	}
	p.bundle = bundle
	return nil
}

// loadSecrets reads the source, which a pipe allows only once. If it returns a bundle, the problems are of expiry.
func (p *Project) loadSecrets() (bundle *secrets.Bundle, problems diag.List, err error) {
	switch source := p.options.Secrets; {
	case source.isDefault():
		bundle, problems = secrets.Open(p.cluster)
	case source.reader != nil:
		bundle, problems = secrets.Read(p.cluster, source.name, source.reader)
	default:
		file, err := os.Open(source.name)
		if err != nil {
			return nil, nil, fmt.Errorf("--secrets: %w", err)
		}
		defer file.Close()
		bundle, problems = secrets.Read(p.cluster, source.name, file)
	}
	return bundle, problems, nil
}

// secretsName is the path of the secrets, or the name of their reader.
func (p *Project) secretsName() string {
	return cmp.Or(p.options.Secrets.name, p.cluster.SecretsPath())
}
