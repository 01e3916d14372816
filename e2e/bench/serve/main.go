// Command serve measures parbake serve on loopback: a whole fleet asking for
// script and config at once, beside Matchbox, and one large file going to many
// clients.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/parbake/parbake/e2e/internal/measure"
)

const (
	fleetSize   = 1000
	streamers   = 50
	osFileSize  = 500 * measure.MB
	memoryLimit = 100 * measure.MB

	kernelPath = "stable.release.flatcar-linux.net/amd64-usr/current/flatcar_production_pxe.vmlinuz"
	initrdPath = "stable.release.flatcar-linux.net/amd64-usr/current/flatcar_production_pxe_image.cpio.gz"
)

func main() {
	measure.Main(run)
}

func run(dir string, goals *measure.Goals) error {
	b := bench{dir: dir, goals: goals}
	if err := b.prepare(); err != nil {
		return err
	}
	measure.Table("One run on loopback, with the clients on the same cores.",
		"Load", "`parbake serve`", "Memory", "Matchbox", "Memory", "Ratio")
	return errors.Join(b.fleet(), b.stream())
}

// A bench is a folder with parbake, its cluster files and its cache.
type bench struct {
	dir   string
	goals *measure.Goals
}

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b bench) prepare() error {
	return errors.Join(
		os.MkdirAll(filepath.Dir(b.path("cache/"+kernelPath)), 0o755),
		os.WriteFile(b.path("cache/"+kernelPath), []byte("kernel"), 0o644),
		os.WriteFile(b.path("cache/"+initrdPath), []byte("initrd"), 0o644),
		os.WriteFile(b.path("fleet.yaml"), clusterFile(fleetSize), 0o644),
		os.WriteFile(b.path("stream.yaml"), clusterFile(streamers), 0o644),
	)
}

func clusterFile(workers int) []byte {
	var file strings.Builder
	file.WriteString(`version: 1
name: bench
os: flatcar
network: {pods: 10.64.0.0/12}
nodes:
  - {name: cp1, roles: [control-plane, etcd], ip: 192.0.2.11}
`)
	for i := range workers {
		fmt.Fprintf(&file, "  - {name: w%d, mac: %q}\n", i, mac(i))
	}
	return []byte(file.String())
}

func mac(i int) string { return fmt.Sprintf("52-54-00-00-%02x-%02x", i>>8, i&0xff) }
