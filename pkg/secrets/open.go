package secrets

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/parbake/parbake/internal/part/output"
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
// are not the ones that the cluster's lock names, or a later revision of them, and then
// calls [Bundle.UpdateLock]. Secrets that have expired are returned along with the error.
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
	if problems := b.checkLock(name, c.Lock); problems.HasErrors() {
		return nil, problems.Sorted()
	}
	b.UpdateLock(c)
	return b, b.CheckExpiry(c, name, time.Now())
}

// Create writes new secrets beside the cluster file, and has git ignore them. It never
// replaces a file: if another run was first, it reports false and that run's secrets stand.
func Create(c *cluster.Cluster) (created bool, err error) {
	err = output.Create(c.SecretsPath(), Generate(c, time.Now()).Marshal(), 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return err == nil, err
}

// ErrChanged says that a secrets file is no longer as it was read.
var ErrChanged = output.ErrChanged

// Replace writes secrets that a rotation or a renewal has made over the file that they were made from, in one step.
// Of two runs that have read the same file, the second gets ErrChanged.
func (b *Bundle) Replace(path string) error {
	text := b.Marshal()
	if err := output.Swap(path, b.text, text, 0o600); err != nil {
		return err
	}
	b.text = text
	return nil
}
