package containers_test

import (
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/vincent-petithory/dataurl"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/mistake"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

// A sandbox runs the stand-in's containerd or dockerd with a node's files, in a tenth of the time of a boot.
type sandbox struct {
	network *lab.Network
	config  types.Config
	// files holds the node's /etc/containerd and /etc/docker, and root the stand-in's programs.
	files, root string
}

// nodeOf builds a form without the bench's own drop-in, with which parbake would rewrite every config.toml.
func nodeOf(t *testing.T, f mistake.Form) parbake.Node {
	t.Helper()
	f.Files = maps.Clone(f.Files)
	f.Files["concessions.bu"] = "storage: {}\n"
	return f.Node(t)
}

func newSandbox(t *testing.T, node parbake.Node) *sandbox {
	t.Helper()
	config, found, err := v3_4.Parse(node.Ignition)
	if err != nil {
		t.Fatal(err, found)
	}
	s := &sandbox{network: lab.NewNetwork(t), config: config, files: t.TempDir(), root: standin.Root(t, node.Shape)}
	s.write(t, "/etc/resolv.conf", "nameserver 127.0.0.1\n")
	for _, file := range config.Storage.Files {
		if strings.HasPrefix(file.Path, "/etc/containerd/") || strings.HasPrefix(file.Path, "/etc/docker/") {
			s.write(t, file.Path, contentsOf(t, file))
		}
	}
	for _, link := range config.Storage.Links {
		if strings.HasPrefix(link.Path, "/etc/containerd/") {
			path := filepath.Join(s.files, link.Path)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink(*link.Target, path)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return s
}

func (s *sandbox) write(t *testing.T, path, contents string) {
	t.Helper()
	path = filepath.Join(s.files, path)
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(contents), 0o644))
	if err != nil {
		t.Fatal(err)
	}
}

func contentsOf(t *testing.T, file types.File) string {
	t.Helper()
	var contents strings.Builder
	for _, part := range append([]types.Resource{file.Contents}, file.Append...) {
		if part.Source == nil {
			continue
		}
		url, err := dataurl.DecodeString(*part.Source)
		if err != nil {
			t.Fatal(err)
		}
		var data io.Reader = strings.NewReader(string(url.Data))
		if part.Compression != nil && *part.Compression == "gzip" {
			if data, err = gzip.NewReader(data); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := io.Copy(&contents, data); err != nil {
			t.Fatal(err)
		}
	}
	return contents.String()
}

// enter keeps all that the programs write in memory.
const enter = `
set -euo pipefail
for dir in /run /var/lib /opt; do
	mount -t tmpfs tmpfs $dir
done
mkdir /run/work /run/bin
cp -a "$1/etc" /run/etc
mount -t overlay overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/work /etc
ln -s "$2"/usr/bin/{containerd*,dockerd,docker-proxy,runc} /run/bin
PATH=/run/bin:$PATH
`

// try runs a script. All that it starts ends with it.
func (s *sandbox) try(script string) (string, error) {
	return s.network.Try("unshare", "--mount", "--pid", "--kill-child", "--mount-proc",
		"bash", "-c", enter+script, "bash", s.files, s.root)
}

// serve starts containerd, and fails unless it answers where the kubelet would ask.
const serve = `
export CONTAINER_RUNTIME_ENDPOINT=unix:///run/containerd/containerd.sock
trap 'grep -E "^containerd:|level=(error|warning)" /run/log >&2' ERR
touch /run/log
containerd --config /etc/containerd/config.toml &>/run/log &
until grep -q 'successfully booted' /run/log; do
	kill -0 $!
	sleep 0.02
done
# CRI reads its state back after the daemon has begun to serve.
while [[ $(crictl info 2>&1) == *'not initialized yet'* ]]; do
	sleep 0.02
done
crictl info >/run/info
`
