package secrets

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// Missing reports whether a cluster needs keys and has never had any. That is the
// only state in which Create may be called.
func Missing(c *cluster.Cluster) bool {
	_, err := os.Lstat(c.SecretsPath())
	return errors.Is(err, fs.ErrNotExist) && Needed(c) && len(c.Lock.Authorities) == 0
}

// Open reads the secrets file beside the cluster file, as Read does. A cluster that
// needs no keys gets an empty Bundle.
func Open(c *cluster.Cluster) (*Bundle, diag.List) {
	if !Needed(c) {
		return &Bundle{}, nil
	}
	path := c.SecretsPath()
	var problems diag.List
	f, err := os.Open(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(c.Lock.Authorities) > 0:
		problems.Errorf(c.Lock.Source("authorities"), "authorities",
			"this cluster has been built before, but its secrets file %s is missing; "+
				"restore it or pass --secrets, or delete the lock to start a new cluster", path)
	case err != nil:
		problems.Errorf(diag.Position{File: path}, "", "%v", errors.Unwrap(err))
	default:
		defer f.Close()
		return Read(c, path, f)
	}
	return nil, problems
}

// Read reads secrets from anywhere; name is for messages. It refuses secrets that
// are not the ones that the cluster's lock names, and adds to the lock, in memory,
// any authority that it does not yet name.
func Read(c *cluster.Cluster, name string, r io.Reader) (*Bundle, diag.List) {
	data, err := yamldoc.ReadAll(r)
	if err != nil {
		return nil, diag.List{{Position: diag.Position{File: name}, Severity: diag.Error, Message: err.Error()}}
	}
	b, problems := parse(name, data)
	if b == nil {
		return nil, problems
	}
	b.complete(c)
	for locked, fingerprint := range c.Lock.Authorities {
		a := b.authorities[Authority(locked)]
		if a == nil {
			a = b.deriveAuthority(Authority(locked))
		}
		if a.fingerprint() != fingerprint {
			key := "authorities." + locked
			problems.Errorf(c.Lock.Source(key), key, "%s holds another cluster's %s authority; "+
				"use this cluster's secrets, or delete the lock to start a new cluster", name, locked)
		}
	}
	if problems.HasErrors() {
		return nil, problems.Sorted()
	}
	for _, needed := range neededAuthorities(c) {
		c.Lock.Authorities[string(needed)] = b.authorities[needed].fingerprint()
	}
	return b, b.checkExpiry(name, neededAuthorities(c), time.Now())
}

func (b *Bundle) checkExpiry(file string, used []Authority, now time.Time) (problems diag.List) {
	if len(used) == 0 {
		return nil
	}
	end := b.notAfter()
	for _, name := range used {
		if notAfter := b.authorities[name].cert.NotAfter; notAfter.Before(end) {
			end = notAfter
		}
	}
	const remedy = "set issued to today's date and remove the authorities, " +
		"which are then derived again with the same keys; then re-image every node"
	at := diag.Position{File: file}
	date := end.Format(time.DateOnly)
	switch {
	case now.After(end):
		problems.Errorf(at, "issued", "the certificates expired on %s; %s", date, remedy)
	case now.AddDate(0, 6, 0).After(end):
		problems.Add(rule.CertificatesExpire.Problem(at, "issued", "the certificates expire on %s; %s", date, remedy))
	}
	return problems
}

// Create writes new secrets beside the cluster file, and has git ignore them. It never
// replaces a file: if another run was first, it reports false and that run's secrets stand.
func Create(c *cluster.Cluster) (created bool, err error) {
	err = output.Create(c.SecretsPath(), Generate(c, time.Now()).marshal(), 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return err == nil, err
}
