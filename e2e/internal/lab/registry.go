package lab

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	_ "embed"
	"encoding/json"
	"errors"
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
}

// contents returns what the bench puts in the image of that name, and false for one that it cannot build.
func contents(name string) (image, bool) {
	switch program, tag, _ := strings.Cut(path.Base(name), ":"); program {
	case "kube-apiserver", "kube-controller-manager", "kube-scheduler":
		return image{layers: []string{"libc", program + "-" + tag}}, true
	case "kube-proxy":
		return image{layers: []string{"busybox", "libc", "netfilter", program + "-" + tag}}, true
	case "coredns":
		return image{layers: []string{"libc", "coredns"}, entrypoint: []string{"/coredns"}}, true
	case "pause":
		return image{layers: []string{"busybox"}, entrypoint: []string{"/bin/sleep", "2147483647"}}, true
	case "flannel":
		layers := []string{"busybox", "libc", "netfilter", "flanneld"}
		return image{layers: layers, entrypoint: []string{"/opt/bin/flanneld"}}, true
	case "flannel-cni-plugin":
		return image{layers: []string{"busybox", "flannel"}}, true
	case "busybox":
		return image{layers: []string{"busybox"}, cmd: []string{"sh"}}, true
	}
	return image{}, false
}

const manifestType = "application/vnd.oci.image.manifest.v1+json"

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
		w.Header().Set("Content-Type", manifestType)
	}
	w.Header().Set("Docker-Content-Digest", digest)
	http.ServeFile(w, r, filepath.Join(g.dir, digest))
}

func tagPath(dir, name string) string { return filepath.Join(dir, url.PathEscape(name)) }

type descriptor struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int    `json:"size"`
}

// packImages writes each blob under its digest, and each tag as a link to its manifest. Layers are not compressed.
func packImages(tb testing.TB, dir string, images map[string]image) {
	tb.Helper()
	store := func(mediaType string, data []byte, err error) descriptor {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, digest), data, 0o644)); err != nil {
			tb.Fatal(err)
		}
		return descriptor{mediaType, digest, len(data)}
	}
	type object = map[string]any
	storeJSON := func(mediaType string, value object) descriptor {
		data, err := json.Marshal(value)
		return store(mediaType, data, err)
	}

	tars := tb.TempDir()
	cache.Script(tb, tars, packLayersScript)
	for name, image := range images {
		var layers []descriptor
		var digests []string
		for _, name := range image.layers {
			data, err := os.ReadFile(filepath.Join(tars, name+".tar"))
			layer := store("application/vnd.oci.image.layer.v1.tar", data, err)
			layers, digests = append(layers, layer), append(digests, layer.Digest)
		}
		config := storeJSON("application/vnd.oci.image.config.v1+json", object{
			"architecture": "amd64",
			"os":           "linux",
			"config": object{
				"Env":        []string{"PATH=/usr/local/bin:/usr/sbin:/bin"},
				"Entrypoint": image.entrypoint,
				"Cmd":        image.cmd,
			},
			"rootfs": object{"type": "layers", "diff_ids": digests},
		})
		manifest := storeJSON(manifestType, object{
			"schemaVersion": 2,
			"mediaType":     manifestType,
			"config":        config,
			"layers":        layers,
		})
		if err := os.Symlink(manifest.Digest, tagPath(dir, name)); err != nil {
			tb.Fatal(err)
		}
	}
}
