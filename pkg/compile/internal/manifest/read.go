// Package manifest reads the files of kubernetes.manifests, and checks them as kubectl and the API server will.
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
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/pods"
	"github.com/parbake/parbake/pkg/diag"
)

var manifestExtensions = []string{".yaml", ".yml", ".json"}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

// Read reads kubernetes.manifests. A folder stands for the YAML and JSON files in it, sorted.
func Read(c *cluster.Cluster) ([]plan.Manifest, diag.List) {
	var manifests []plan.Manifest
	all := newChecker(c)
	for i, listed := range c.Kubernetes.Manifests {
		at := c.Source("kubernetes.manifests." + strconv.Itoa(i))
		key := "kubernetes.manifests[" + strconv.Itoa(i) + "]"
		files, err := filesAt(c.Resolve(listed))
		if err != nil {
			all.incomplete = true
			all.problems.Errorf(at, key,
				"cannot read %s: %v (paths are relative to the cluster file, and a build downloads nothing)",
				redact.Message(listed), err)
		}
		for _, file := range files {
			text, err := readText(file)
			if err != nil {
				all.incomplete = true
				all.problems.Errorf(at, key, "cannot read %s: %v", file, err)
				continue
			}
			text = all.asUTF8(file, text)
			docs, holdsSecret := all.addFile(file, text)
			images := imagesIn(docs)
			manifests = append(manifests, plan.Manifest{
				Name:        nameOnNode(file),
				Contents:    all.pinned(text, docs, images),
				HoldsSecret: holdsSecret,
				Images:      pods.Images(images),
			})
		}
	}
	all.check()
	all.checkServiceProxy(manifests)
	return manifests, all.problems
}

// nameOnNode always ends in .yaml. kubectl picks a folder's files by their extension, but tells JSON by its content.
func nameOnNode(file string) string {
	const longestStem = 255 - len("0000-.yaml")
	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	stem = unsafeInName.ReplaceAllString(stem, "_")
	return stem[:min(len(stem), longestStem)] + ".yaml"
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
