package lab

import (
	"cmp"
	"crypto/tls"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/upstream"
)

// RegistryURL is where ServeRegistry listens when it has no certificate.
const RegistryURL = "http://" + Services + ":5000"

//go:embed pack-layers
var packLayersScript string

type image struct {
	layers []string // from pack-layers
	cmd    []string
	// entrypoint is for images to which a manifest gives only arguments.
	entrypoint []string
	// indexed gives the image the form that publishers use: an index of platforms and attestations, and gzip layers.
	// The large images stay plain, since unpacking them would slow every boot.
	indexed bool
}

// contents returns what the bench puts in the image of that name, and false for one that it cannot build.
func contents(name string) (image, bool) {
	switch program, tag, _ := strings.Cut(path.Base(name), ":"); program {
	case "kube-apiserver", "kube-controller-manager", "kube-scheduler":
		return image{layers: []string{"libc", program + "-" + tag}}, true
	case "kube-proxy":
		return image{layers: []string{"busybox", "libc", "netfilter", program + "-" + tag}}, true
	case "coredns":
		return image{layers: []string{"libc", "coredns"}, entrypoint: []string{"/coredns"}, indexed: true}, true
	case "pause":
		// Like the real one it ends on a signal, or each shutdown would wait for it. Source: build/pause/linux/pause.c.
		pause := []string{"/bin/sh", "-c", "trap 'exit 0' INT TERM; sleep 2147483647 & wait"}
		return image{layers: []string{"busybox"}, entrypoint: pause, indexed: true}, true
	case "flannel":
		layers := []string{"busybox", "libc", "netfilter", "flanneld"}
		return image{layers: layers, entrypoint: []string{"/opt/bin/flanneld"}}, true
	case "flannel-cni-plugin":
		return image{layers: []string{"busybox", "flannel"}, indexed: true}, true
	case "busybox":
		return image{layers: []string{"busybox"}, cmd: []string{"sh"}, indexed: true}, true
	}
	return image{}, false
}

// RegistryOptions make a registry private. The zero value is plain HTTP for anyone.
type RegistryOptions struct {
	// Host is Services unless set.
	Host               string
	Certificate        *tls.Certificate
	Username, Password string
}

// ServeRegistry is a mirror of every registry, on port 5000. It has only the names of upstream.Images.
func (n *Network) ServeRegistry(tb testing.TB, options RegistryOptions) *Server {
	tb.Helper()
	images := newRegistry(tb)
	handler := func(w http.ResponseWriter, r *http.Request) {
		if username, password, _ := r.BasicAuth(); username != options.Username || password != options.Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="lab"`)
			http.Error(w, "wrong credentials", http.StatusUnauthorized)
			return
		}
		// containerd tells a mirror which registry it means. Docker asks a mirror only of its own.
		images.serve(w, r, cmp.Or(r.URL.Query().Get("ns"), "docker.io"))
	}
	return n.Serve(tb, cmp.Or(options.Host, Services)+":5000", options.Certificate, http.HandlerFunc(handler))
}

// A registry is a folder that packImages has filled.
type registry struct{ dir string }

func newRegistry(tb testing.TB) registry {
	tb.Helper()
	images := map[string]image{}
	for _, name := range upstream.Images(tb) {
		if image, ok := contents(name); ok {
			images[name] = image
		}
	}
	inputs := []string{packLayersScript, fmt.Sprint(images)}
	return registry{cache.Derive(tb, "registry", inputs, func(dir string) { packImages(tb, dir, images) })}
}

// serve answers a pull from the registry of that host name.
func (g registry) serve(w http.ResponseWriter, r *http.Request, host string) {
	if r.URL.Path == "/v2/" {
		return
	}
	digest := path.Base(r.URL.Path)
	if repository, reference, ok := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v2/"), "/manifests/"); ok {
		if target, err := os.Readlink(tagPath(g.dir, host+"/"+repository+":"+reference)); err == nil {
			digest = target
		}
		w.Header().Set("Content-Type", mediaTypeOf(filepath.Join(g.dir, digest)))
	}
	w.Header().Set("Docker-Content-Digest", digest)
	http.ServeFile(w, r, filepath.Join(g.dir, digest))
}

func tagPath(dir, name string) string { return filepath.Join(dir, url.PathEscape(name)) }

// mediaTypeOf returns what a manifest says it is, or nothing if there is no such file.
func mediaTypeOf(file string) string {
	var manifest struct{ MediaType string }
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &manifest) != nil {
		return ""
	}
	return manifest.MediaType
}
