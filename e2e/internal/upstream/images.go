// Package upstream reads the names of container images from their publishers' own files.
// It must never ask parbake: a bench that serves whatever the product wants cannot disagree with it.
package upstream

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/e2e/internal/cache"
)

// recorded are the names whose publisher's files the bench cannot download.
var recorded = []string{
	// github.com/flannel-io/cni-plugin at that tag: .github/workflows/release.yml.
	"docker.io/flannel/flannel-cni-plugin:v1.7.1-flannel1",
	// The tests' own workload.
	"docker.io/library/busybox:latest",
}

// Images returns the full names, sorted, under which the releases on the bench are published.
func Images(tb testing.TB) []string {
	tb.Helper()
	names := slices.Clone(recorded)
	for _, release := range folders(tb, "releases", "kubernetes") {
		names = append(names, KubeadmImages(tb, filepath.Base(release))...)
	}
	for _, release := range folders(tb, "upstream", "flannel") {
		names = append(names, manifestImages(tb, filepath.Join(release, "kube-flannel.yml"))...)
		names = append(names, pushedImages(tb, filepath.Join(release, "release.yml"), filepath.Base(release))...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// KubeadmImages asks the kubeadm of a release, such as v1.34.3, for its images.
func KubeadmImages(tb testing.TB, tag string) []string {
	tb.Helper()
	kubeadm := cache.Path("releases", "kubernetes", tag, "kubeadm")
	// Without the version, kubeadm would look up the newest one on the internet.
	out, err := exec.Command(kubeadm, "config", "images", "list", "--kubernetes-version", tag).Output()
	if err != nil {
		tb.Fatalf("%s: %v", kubeadm, err)
	}
	return strings.Fields(string(out))
}

var imageLine = regexp.MustCompile(`(?m)^\s*image: (\S+)`)

func manifestImages(tb testing.TB, path string) (names []string) {
	tb.Helper()
	for _, match := range imageLine.FindAllSubmatch(read(tb, path), -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// A workflow is the part of a GitHub workflow that names images.
type workflow struct {
	Env  map[string]string
	Jobs map[string]struct {
		Steps []struct {
			Uses string
			With struct{ Images, Tags string }
		}
	}
}

// pushedImages returns what a release workflow pushes for a git tag, by the rules of docker/metadata-action.
func pushedImages(tb testing.TB, path, gitTag string) (names []string) {
	tb.Helper()
	var w workflow
	if err := yaml.Unmarshal(read(tb, path), &w); err != nil {
		tb.Fatalf("%s: %v", path, err)
	}
	for _, job := range w.Jobs {
		for _, step := range job.Steps {
			if !strings.HasPrefix(step.Uses, "docker/metadata-action@") {
				continue
			}
			repository := w.repository(step.With.Images)
			switch rule := strings.TrimSpace(step.With.Tags); rule {
			case "", "type=ref,event=tag":
				names = append(names, repository+":"+gitTag)
			case "type=semver,pattern={{version}}":
				names = append(names, repository+":"+strings.TrimPrefix(gitTag, "v"))
			default:
				tb.Fatalf("%s: the bench does not know the tag rule %q", path, rule)
			}
		}
	}
	return names
}

// repository fills in the workflow's variables, and the registry if the name has none.
func (w *workflow) repository(name string) string {
	for variable, value := range w.Env {
		name = strings.ReplaceAll(name, "${{ env."+variable+" }}", value)
	}
	if host, _, _ := strings.Cut(name, "/"); !strings.Contains(host, ".") {
		return "docker.io/" + name
	}
	return name
}

func folders(tb testing.TB, elem ...string) []string {
	tb.Helper()
	found, _ := filepath.Glob(filepath.Join(cache.Path(elem...), "*")) // the pattern is valid
	if len(found) == 0 {
		tb.Fatalf("%s is empty: run e2e/setup", cache.Path(elem...))
	}
	return found
}

func read(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}
