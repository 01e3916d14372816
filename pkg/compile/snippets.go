package compile

import (
	"path/filepath"
	"slices"
	"strconv"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
	"github.com/parbake/parbake/pkg/diag"
)

// snippetSet holds each Butane file once for each system that uses it. A file with errors is nil.
type snippetSet map[snippetKey]*snippet.Snippet

type snippetKey struct {
	os   cluster.OS
	file string
}

func readSnippets(c *cluster.Cluster) (snippetSet, diag.List) {
	set := snippetSet{}
	var problems diag.List
	read := func(n *cluster.Node, setting string, files []string) {
		for i, file := range files {
			key := snippetKey{n.OS, filepath.Clean(file)}
			if _, done := set[key]; done {
				continue
			}
			text, err := yamldoc.ReadFile(c.Resolve(file))
			var found diag.List
			if err != nil {
				set[key] = nil
				found.Errorf(n.Source(setting+"."+strconv.Itoa(i)), setting,
					"cannot read %s: %v (paths are relative to the cluster file)", redact.Message(file), err)
			} else {
				set[key], found = snippet.Parse(c.Resolve(file), text, platform.Of(n.OS), filepath.Dir(c.Path))
			}
			problems = append(problems, found...)
		}
	}
	for _, n := range c.Nodes {
		read(n, "butane", n.Butane)
		read(n, "install.butane", n.Install.Butane)
	}
	return set, problems
}

// of returns a node's snippets. One that is listed twice counts at its last place, so that nothing is appended twice.
func (set snippetSet) of(os cluster.OS, files []string) []*snippet.Snippet {
	var snippets []*snippet.Snippet
	for _, file := range files {
		if s := set[snippetKey{os, filepath.Clean(file)}]; s != nil {
			snippets = append(slices.DeleteFunc(snippets, func(earlier *snippet.Snippet) bool { return earlier == s }), s)
		}
	}
	return snippets
}
