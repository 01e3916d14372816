// Package manifest reads the files of kubernetes.manifests, and checks them as the API server will.
package manifest

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/diag"
)

// removedAPIs are served by no supported Kubernetes, and are still common in old manifests.
var removedAPIs = map[string]string{
	"extensions/v1beta1":                "apps/v1 or networking.k8s.io/v1",
	"apps/v1beta1":                      "apps/v1",
	"apps/v1beta2":                      "apps/v1",
	"batch/v1beta1":                     "batch/v1",
	"policy/v1beta1":                    "policy/v1",
	"autoscaling/v2beta1":               "autoscaling/v2",
	"autoscaling/v2beta2":               "autoscaling/v2",
	"rbac.authorization.k8s.io/v1beta1": "rbac.authorization.k8s.io/v1",
	"apiextensions.k8s.io/v1beta1":      "apiextensions.k8s.io/v1",
	"apiregistration.k8s.io/v1beta1":    "apiregistration.k8s.io/v1",
	"scheduling.k8s.io/v1beta1":         "scheduling.k8s.io/v1",
}

var manifestExtensions = []string{".yaml", ".yml", ".json"}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

// Read reads kubernetes.manifests. A folder stands for the YAML and JSON files in it, sorted.
func Read(c *cluster.Cluster) ([]plan.Manifest, diag.List) {
	var manifests []plan.Manifest
	var problems diag.List
	for i, listed := range c.Kubernetes.Manifests {
		at := c.Source("kubernetes.manifests." + strconv.Itoa(i))
		key := "kubernetes.manifests[" + strconv.Itoa(i) + "]"
		files, err := filesAt(c.Resolve(listed))
		if err != nil {
			problems.Errorf(at, key,
				"cannot read %s: %v (paths are relative to the cluster file, and a build downloads nothing)",
				redact.Message(listed), err)
		}
		for _, file := range files {
			text, err := yamldoc.ReadText(file)
			if err != nil {
				problems.Errorf(at, key, "cannot read %s: %v", file, err)
				continue
			}
			// kubectl takes a folder's files by their extension, and JSON is YAML.
			stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
			name := unsafeInName.ReplaceAllString(stem, "_") + ".yaml"
			manifest := plan.Manifest{Name: name, Contents: strings.ReplaceAll(text, "\r\n", "\n")}
			problems = append(problems, checkManifest(file, &manifest)...)
			manifests = append(manifests, manifest)
		}
	}
	return manifests, problems
}

// Files returns the files that Read reads.
func Files(c *cluster.Cluster) (paths []string) {
	for _, listed := range c.Kubernetes.Manifests {
		files, err := filesAt(c.Resolve(listed))
		if err != nil {
			files = []string{c.Resolve(listed)}
		}
		paths = append(paths, files...)
	}
	return paths
}

func filesAt(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains(manifestExtensions, strings.ToLower(filepath.Ext(entry.Name()))) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && len(files) == 0 {
		err = errors.New("the folder holds no .yaml, .yml or .json file")
	}
	return files, err
}

func checkManifest(file string, manifest *plan.Manifest) diag.List {
	objects, problems := yamldoc.ParseAll(file, []byte(manifest.Contents))
	if len(objects) == 0 && len(problems) == 0 {
		problems.Errorf(diag.Position{File: file, Line: 1, Column: 1}, "",
			"the file holds no Kubernetes object; fill it, or take it out of kubernetes.manifests")
	}
	for ; len(objects) > 0; objects = objects[1:] {
		object := objects[0]
		text := func(key string) string {
			if v := object.Get(key); v != nil {
				return v.Text
			}
			return ""
		}
		kind, api := text("kind"), text("apiVersion")
		switch {
		case kind == "" || api == "":
			problems.Errorf(object.Pos(), object.Path,
				"this is not a Kubernetes object; give it an apiVersion and a kind")
		case strings.HasSuffix(kind, "List") && object.Field("items") != nil:
			objects = append(objects, object.Field("items").Elements()...)
		case kind == "Kustomization" && strings.HasPrefix(api, "kustomize.config."):
			problems.Errorf(object.Pos(), object.Path,
				"a kustomization is not applied as it is; list the output of kubectl kustomize")
		case removedAPIs[api] != "":
			at := object.Field("apiVersion")
			problems.Errorf(at.Pos(), at.Path,
				"Kubernetes no longer serves %s; move this %s to %s", api, kind, removedAPIs[api])
		case text("metadata.name") == "":
			at := object.Nearest("metadata")
			problems.Errorf(at.Pos(), at.Path,
				"this %s has no metadata.name, so it cannot be applied; give it one", kind)
		case kind == "Secret":
			manifest.HoldsSecret = true
		}
	}
	return problems
}
