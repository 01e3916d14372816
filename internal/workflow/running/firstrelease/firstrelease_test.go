package firstrelease

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/fleetdiff"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
)

// A root is a folder that stands for a node's disk.
type root string

// write makes a file, or a link for "-> TARGET".
func (r root) write(t *testing.T, file, text string) {
	t.Helper()
	at := string(r) + file
	err := os.MkdirAll(filepath.Dir(at), 0o755)
	_ = os.Remove(at)
	if target, isLink := strings.CutPrefix(text, "-> "); isLink {
		err = errors.Join(err, os.Symlink(target, at))
	} else {
		err = errors.Join(err, os.WriteFile(at, []byte(text), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// record has the script look inside the root. No key may leave the node.
func (r root) record(t *testing.T) (*record.Record, error) {
	return Record(t.Context(), remotetest.Func(func(c remote.Command) ([]byte, error) {
		for i, arg := range c.Args {
			if filepath.IsAbs(arg) {
				c.Args[i] = string(r) + arg
			}
		}
		out, err := remotetest.Local{}.Run(t.Context(), c)
		if strings.Contains(string(out), "PRIVATE KEY") {
			t.Error("a key was read")
		}
		return []byte(strings.ReplaceAll(string(out), string(r), "")), err
	}))
}

// boot unpacks an old build's config, and returns it with the paths of its files and links.
func boot(t *testing.T, name string) (r root, config inspect.Config, paths []string) {
	data, err := os.ReadFile("../../../../fixtures/old-builds/" + name + ".ign")
	if err != nil {
		t.Fatal(err)
	}
	if config, err = new(inspect.Decoder).Decode(data); err != nil {
		t.Fatal(err)
	}
	r = root(t.TempDir())
	for _, e := range config {
		text := e.Contents
		switch {
		case e.Kind == inspect.Directory || !filepath.IsAbs(e.Name):
			continue
		case slices.Contains(e.Notes, "masked"):
			text = "-> /dev/null"
		case e.Kind == inspect.Link:
			text = "-> " + e.Notes[0][strings.LastIndex(e.Notes[0], " ")+1:]
		}
		r.write(t, e.Name, text)
		paths = append(paths, e.Name)
	}
	return r, config, paths
}

// unclaimed are the files of those builds that a user might have made in the same way.
var unclaimed = regexp.MustCompile(`^/etc/(hostname|localtime|flannel/certs/.*|kubernetes/(pki|ssl/.*etcd.*))$`)

func TestANodeOfEachOldBuild(t *testing.T) {
	for name, want := range map[string]struct{ roles, programs string }{
		"docker/a-worker": {"worker", "etcdctl flanneld"},
		"docker/e1":       {"etcd", "etcd etcdctl etcdutl"},
		"format-1/cp1":    {"control-plane etcd", "crictl etcd etcdctl etcdutl kubeadm kubectl kubelet"},
		"format-1/w1":     {"worker", "crictl kubeadm kubectl kubelet"},
		"format-1/spot":   {"worker", "crictl kubeadm kubectl kubelet"},
	} {
		t.Run(name, func(t *testing.T) {
			node, config, written := boot(t, name)
			r, err := node.record(t)
			if err != nil {
				t.Fatal(err)
			}
			roles := strings.Join(r.Roles, " ")
			if r.Name != filepath.Base(name) || r.Pool != (r.Name == "spot") || roles != want.roles {
				t.Errorf("it is %s with the roles %s, and Pool is %t", r.Name, r.Roles, r.Pool)
			}
			if facts := fleetdiff.LegacyRecord(config).Facts; !reflect.DeepEqual(r.Facts, facts) {
				t.Errorf("the node has the facts %v, and its config %v", r.Facts, facts)
			}
			for _, file := range written {
				if isListed := r.Paths[file] != ""; isListed == unclaimed.MatchString(file) {
					t.Errorf("%s is listed: %t", file, isListed)
				}
				delete(r.Paths, file)
			}
			var programs []string
			for _, file := range slices.Sorted(maps.Keys(r.Paths)) {
				programs = append(programs, filepath.Base(file))
			}
			if got := strings.Join(programs, " "); got != want.programs {
				t.Errorf("beyond its config it lists %s", got)
			}
		})
	}
}

func TestWhatCameAfterIgnition(t *testing.T) {
	for _, c := range []struct {
		node, file, text string
		isListed         bool
	}{
		{"docker/e1", "/var/lib/parbake/downloads/0123456789abcdef0123456789abcdef", "installed", true},
		{"docker/e1", "/var/lib/etcd/bootstrap/answer", "member", false},
		{"docker/e1", "/etc/hosts", "127.0.0.1 localhost\n", false},
		{"docker/e1", "/etc/resolv.conf", "-> ../run/systemd/resolve/stub-resolv.conf", false},
		{"docker/e1", "/etc/containerd/config.toml", "version = 2\n", false},
		{"docker/e1", "/etc/systemd/system/docker.service", "-> /dev/null", false},
		{"docker/a-worker", "/etc/systemd/system/etcd.service", "[Service]\n", false},
		{"docker/a-worker", "/opt/bin/parbake-mine", "#!/bin/sh\n", false},
		{"docker/a-worker", "/etc/flatcar/update.conf", "SERVER=disabled\nREBOOT_STRATEGY=off\nGROUP=lts\n", false},
		{"format-1/cp1", podsWritten, "", true},
		{"format-1/cp1", "/etc/kubernetes/manifests/mine.yaml", "kind: Pod\n", false},
		{"format-1/cp1", "/etc/kubernetes/addons/user/0000-a b.yaml", "kind: Namespace\n", true},
		{"format-1/w1", "/etc/containerd/certs.d/quay.io/hosts.toml", "server = 'https://quay.io'\n", false},
		{"format-1/spot", "/etc/kubernetes/kubelet.conf", "kind: Config\n", false},
		{"format-1/spot", "/var/lib/parbake/node-name", "spot-1\n", false},
	} {
		node, _, _ := boot(t, c.node)
		node.write(t, c.file, c.text)
		if r, err := node.record(t); err != nil || (r.Paths[c.file] != "") != c.isListed {
			t.Errorf("%s on %s is not listed as it should be (%t): %v", c.file, c.node, c.isListed, err)
		}
	}
}

func TestTheOldStaticPodsAreListedWithTheirMark(t *testing.T) {
	const pod = "/etc/kubernetes/manifests/kube-apiserver.yaml"
	node, _, _ := boot(t, "format-1/cp1")
	node.write(t, pod, "kind: Pod\n")
	for _, isMarked := range []bool{false, true} {
		if isMarked {
			node.write(t, podsWritten, "")
		}
		if r, err := node.record(t); err != nil || (r.Paths[pod] != "") != isMarked {
			t.Errorf("with the mark %t, the pod is listed otherwise: %v", isMarked, err)
		}
	}
}

func TestAControlPlaneNodeWithoutItsLabelIsAWorker(t *testing.T) {
	node, _, _ := boot(t, "format-1/cp1")
	node.write(t, kubeletEnv, "NODE_NAME=\"cp1\"\nNODE_LABELS=\"\"\n")
	if r, err := node.record(t); err != nil || strings.Join(r.Roles, " ") != "control-plane etcd worker" {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestAForeignMachineIsRefused(t *testing.T) {
	node := root(t.TempDir())
	node.write(t, etcdEnv, "ETCD_NAME=e1\n")
	if _, err := node.record(t); !errors.Is(err, ErrForeign) {
		t.Errorf("got %v", err)
	}
}
