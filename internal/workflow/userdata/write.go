package userdata

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/workflow/build"
	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// publishDir holds the configs that pointers lead to.
const publishDir = "publish/"

// Options say whom the user-data is for.
type Options struct {
	Platform Platform
	// URL, if set, is the folder in which the user will publish the configs that do not fit.
	URL *url.URL
}

// Location is where a node's config is to be published. It needs a URL.
func (o Options) Location(node string) *url.URL { return o.URL.JoinPath(node + ".ign") }

// File describes one node's user-data.
type File struct {
	Node string `json:"node"`
	Path string `json:"file"`
	Size int    `json:"size"`
	Form Form   `json:"form"`
	// Publish is the file to upload, for a pointer.
	Publish string `json:"publish,omitempty"`
}

// Write writes the user-data of each node of a run, and returns the files in the order of the nodes' names.
func Write(ctx context.Context, run *build.Run, opts Options) ([]File, error) {
	out, err := run.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	var (
		mu         sync.Mutex
		files      []File
		ofUserData diag.List
	)
	ofConfigs, err := run.Compiler.Each(ctx, run.Nodes, func(n *cluster.Node, config *compile.Config) error {
		file, found, err := opts.writeNode(out, run.Dir, n, config)
		mu.Lock()
		defer mu.Unlock()
		files = append(files, file)
		ofUserData = append(ofUserData, found...)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := run.Report(slices.Concat(ofConfigs, ofUserData)); err != nil {
		return nil, err
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Node, b.Node) })
	_, err = out.Commit(func(name string) bool {
		node, ours := nodeOf(name)
		return ours && run.Replaces(node)
	})
	return files, err
}

// nodeOf returns the node that a file of the output belongs to, whatever the platform was.
func nodeOf(name string) (node string, ok bool) {
	name = strings.TrimPrefix(name, publishDir)
	name = strings.TrimSuffix(name, ".gz.b64")
	node, ok = strings.CutSuffix(name, ".ign")
	return node, ok && !strings.Contains(node, "/")
}

func (o Options) writeNode(
	out *outdir.Writer, dir string, n *cluster.Node, config *compile.Config,
) (File, diag.List, error) {
	var problems diag.List
	var location string
	if o.URL != nil {
		location = o.Location(n.Name).String()
	}
	data, form, unfit := o.Platform.Fit(config.Ignition, location)
	if unfit != nil {
		problems.Errorf(n.Source("name"), "", "user-data of %s: %v", n.Name, unfit)
		return File{}, problems, nil
	}
	if config.HoldsAuthorityKey && o.Platform.Metadata {
		problems.Add(rule.AuthorityInUserData.Problem(n.Source("name"), "",
			"the user-data of %s gives a CA key to any process on it that can reach the metadata service; "+
				"block that for pods", n.Name))
	}
	name := n.Name + o.Platform.Extension()
	file := File{Node: n.Name, Path: filepath.Join(dir, name), Size: len(data), Form: form}
	if form == Pointer {
		if o.URL.Scheme == "http" || o.URL.Scheme == "tftp" {
			problems.Add(rule.ConfigInTheClear.Problem(diag.Position{}, "--url",
				"%s sends the nodes' credentials in the clear; use https, s3 or gs", o.URL.Scheme))
		}
		published := publishDir + n.Name + ".ign"
		file.Publish = filepath.Join(dir, published)
		if err := out.Write(published, config.Ignition, 0o600); err != nil {
			return file, problems, err
		}
	}
	return file, problems, out.Write(name, data, 0o600)
}
