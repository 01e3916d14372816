package compile

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/audit"
	"github.com/parbake/parbake/pkg/compile/internal/manifest"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
)

// An Input is a file that a build reads.
type Input struct {
	Path string
	// Role says what the file is, such as "a snippet".
	Role string
}

// Inputs lists the files that a build of the cluster reads, so that nothing is written
// over them. They need not exist, and what is wrong with them is left to New.
func Inputs(c *cluster.Cluster) []Input {
	inputs := []Input{
		{c.Path, "the cluster file"},
		{c.Lock.Path, "the cluster's lock"},
		{c.SecretsPath(), "the cluster's secrets file"},
	}
	add := func(role string, paths ...string) {
		for _, path := range paths {
			inputs = append(inputs, Input{path, role})
		}
	}
	for _, file := range c.ValueFiles() {
		if isComponentFile(c, file) {
			add("a file for the control plane", file)
		} else {
			add("a certificate, key or password that the cluster file names", file)
		}
	}
	add("the audit policy", audit.Files(c)...)
	add("a manifest", manifest.Files(c)...)
	snippets := snippetFiles(c)
	locals := make([][]string, len(snippets))
	forAll(len(snippets), func(i int) { locals[i] = localsOf(snippets[i]) })
	for i, file := range snippets {
		add("a snippet", file)
		for _, local := range locals[i] {
			included := output.FilesUnder(filepath.Join(filepath.Dir(c.Path), local))
			add("a file that "+file+" includes", included...)
		}
	}
	return inputs
}

func isComponentFile(c *cluster.Cluster, file string) bool {
	return slices.ContainsFunc(c.Kubernetes.Files.All(), func(f cluster.ComponentFile) bool {
		return c.Resolve(cmp.Or(f.Source.Path, f.Source.File)) == file
	})
}

func snippetFiles(c *cluster.Cluster) (files []string) {
	seen := map[string]bool{}
	for _, r := range references(c) {
		if !seen[r.file] {
			seen[r.file] = true
			files = append(files, c.Resolve(r.written))
		}
	}
	return files
}

func localsOf(file string) []string {
	// A pipe gives its text only once, and that is for New.
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := yamldoc.ReadText(file)
	// Most snippets include nothing, and that is quicker to see than to parse them.
	if err != nil || !strings.Contains(text, "local") {
		return nil
	}
	doc, _ := yamldoc.Parse(file, []byte(text))
	return snippet.Locals(doc)
}
