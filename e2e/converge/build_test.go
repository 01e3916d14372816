package converge_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/secrets"
)

// mirrorAddress is on the loopback link of each node's own network namespace.
const mirrorAddress = "192.0.2.200"

// A site is a cluster's secrets, which stay while its file changes.
type site struct{ bundle *secrets.Bundle }

// A source is a cluster file, and the files beside it.
type source struct {
	cluster string
	files   map[string]string
	// pinned is set if the lock pins all downloads.
	pinned bool
}

// A build is the config of the subject.
type build struct {
	ignition []byte
	wanted   *drift.Wanted
	// mirror has what the node downloads, by path.
	mirror map[string][]byte
}

func (s *site) build(t *testing.T, from source) *build {
	t.Helper()
	dir := t.TempDir()
	for name, text := range from.files {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	c, problems := cluster.Parse(filepath.Join(dir, "cluster.yaml"), []byte(from.cluster))
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	b := &build{mirror: map[string][]byte{}}
	c.Lock.Digests = map[string]string{}
	for _, d := range compile.NeedsOf(c).Downloads {
		b.mirror[d.Path] = madeUp(t, d)
		if from.pinned {
			c.Lock.Digests[d.Path] = fmt.Sprintf("%x", sha256.Sum256(b.mirror[d.Path]))
		}
	}
	if s.bundle == nil {
		s.bundle = secrets.Generate(c, time.Now())
	}
	compiler, problems := compile.New(c, s.bundle)
	if compiler == nil {
		t.Fatal(problems)
	}
	n := c.Nodes[slices.IndexFunc(c.Nodes, func(n *cluster.Node) bool { return n.Name == subject })]
	config, problems := compiler.Compile(n)
	if config == nil {
		t.Fatal(problems)
	}
	wanted, err := drift.Want(c, n, config)
	check(t, err)
	b.ignition, b.wanted = config.Ignition, wanted
	return b
}

// subject is the name of the node or pool that the tests boot.
const subject = "subject"

// madeUp gives each program its download's path as its text, so that no two releases are alike.
func madeUp(t *testing.T, d compile.Download) []byte {
	members := d.Members
	if d.CNI {
		members = []string{"./bridge", "./host-local", "./loopback", "./portmap", "./vlan"}
	}
	if members == nil {
		return []byte(d.Path)
	}
	files := map[string][]byte{}
	for _, member := range members {
		files[member] = []byte(member + " of " + d.Path)
	}
	return archive(t, files)
}

func archive(t *testing.T, files map[string][]byte) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		check(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(files[name]))}))
		_, err := w.Write(files[name])
		check(t, err)
	}
	check(t, w.Close())
	check(t, zipped.Close())
	return out.Bytes()
}
