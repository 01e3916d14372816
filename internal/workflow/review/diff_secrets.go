package review

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/secrets"
)

// secretsFile is the one set of secrets under which both sides are compiled.
type secretsFile struct {
	name string
	// data is nil if the owner needs no secrets, and has none.
	data []byte
	// owner is the cluster whose lock they must match.
	owner *cluster.Cluster
}

// findSecrets prefers those that the user has named, then the new side's file, then the old side's.
// It returns nil if there are none, or if placeholders will do.
func (d *comparison) findSecrets() (*secretsFile, error) {
	if !d.Reveal && !d.isMixed() {
		return nil, nil
	}
	for _, c := range []*cluster.Cluster{d.after.cluster, d.before.cluster} {
		if c == nil {
			continue
		}
		name := cmp.Or(d.Secrets, c.SecretsPath())
		data, err := d.readSecrets(name)
		if err == nil || !secrets.Needed(c) {
			return &secretsFile{name: name, data: data, owner: c}, nil
		}
		if d.Secrets != "" || !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil, nil
}

func (d *comparison) readSecrets(name string) ([]byte, error) {
	if name == "-" {
		return yamldoc.ReadAll(d.Stdin)
	}
	return yamldoc.ReadFile(name)
}

// bundleFor returns nil for a cluster that is to be compiled with placeholders.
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
