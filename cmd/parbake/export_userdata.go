package main

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/outdir"
	"github.com/parbake/parbake/internal/workflow/userdata"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// publishDir holds the configs that pointers lead to.
const publishDir = "publish/"

type userDataOptions struct {
	output   string
	nodes    []string
	platform userdata.Platform
	base     *url.URL
}

// userDataFile describes one node's user-data.
type userDataFile struct {
	Node string        `json:"node"`
	File string        `json:"file"`
	Size int           `json:"size"`
	Form userdata.Form `json:"form"`
	// Publish is the file to upload, for a pointer.
	Publish string `json:"publish,omitempty"`
}

func newExportUserDataCommand(a *app) *cobra.Command {
	var options userDataOptions
	var platform, base string
	var names []string
	for _, p := range userdata.Platforms {
		names = append(names, p.Name)
	}
	cmd := &cobra.Command{
		Use:   "userdata FILE --platform PLATFORM -o DIR",
		Short: "Write each node's config as a cloud's user-data",
		Long: `Writes each config as the platform takes it, for use with the stock image. One
that is over the platform's limit is compressed. If it still does not fit, it
becomes a pointer to --url, pinned by its hash.`,
		Example: "  parbake export userdata cluster.yaml --platform aws --node spot -o userdata",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			i := slices.Index(names, strings.ToLower(platform))
			if i < 0 {
				return usagef("--platform is one of %s, not %q", strings.Join(names, ", "), platform)
			}
			options.platform = userdata.Platforms[i]
			if base != "" {
				if options.base, err = userdata.ParseURL(base); err != nil {
					return usagef("--url: %w", err)
				}
			}
			return a.exportUserData(cmd.Context(), args[0], options)
		},
	}
	cmd.Flags().StringVarP(&options.output, "output", "o", "", "write the user-data to `DIR`")
	cmd.Flags().StringVar(&platform, "platform", "", "the `PLATFORM`: "+strings.Join(names, ", "))
	cmd.Flags().StringVar(&base, "url", "", "the `URL` of the folder in which you will publish configs that do not fit")
	nodesFlag(cmd, &options.nodes)
	a.secretsFlag(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	cobra.CheckErr(cmd.MarkFlagRequired("platform"))
	return cmd
}

func (a *app) exportUserData(ctx context.Context, file string, options userDataOptions) error {
	c, nodes, err := a.loadNodes(file, options.nodes)
	if err != nil {
		return err
	}
	out, err := outdir.Open(options.output, a.inputsOf(c)...)
	if err != nil {
		return err
	}
	defer out.Close()
	compiler, err := a.compiler(c)
	if err != nil {
		return err
	}

	var mu sync.Mutex
	var unfit diag.List
	written := map[string]userDataFile{}
	problems, err := compiler.Each(ctx, nodes, func(n *cluster.Node, config *compile.Config) error {
		result, found, err := options.write(out, n, config)
		mu.Lock()
		defer mu.Unlock()
		written[n.Name], unfit = result, append(unfit, found...)
		return err
	})
	if err != nil {
		return err
	}
	if err := a.report(append(problems, unfit...)); err != nil {
		return err
	}
	if _, err := out.Commit(func(name string) bool {
		node, ours := strings.CutSuffix(strings.TrimSuffix(strings.TrimPrefix(name, publishDir), ".gz.b64"), ".ign")
		_, rewritten := written[node]
		return ours && (rewritten || len(options.nodes) == 0)
	}); err != nil {
		return err
	}

	var files []userDataFile
	for _, name := range slices.Sorted(maps.Keys(written)) {
		files = append(files, written[name])
	}
	if a.format == "text" {
		for _, f := range files {
			fmt.Fprintf(a.stdout, "Wrote %s: %d bytes, %s\n", f.File, f.Size, f.Form)
			if f.Publish != "" {
				fmt.Fprintf(a.stdout, "  Publish %s, which holds credentials, at %s\n", f.Publish, options.base.JoinPath(f.Node+".ign").Redacted())
			}
		}
		fmt.Fprintf(a.stdout, "Use with: %s\n", options.platform.Usage)
	}
	return a.resultAsJSON(map[string]any{"files": files})
}

func (o userDataOptions) write(out *outdir.Writer, n *cluster.Node, config *compile.Config) (f userDataFile, problems diag.List, err error) {
	var location string
	if o.base != nil {
		location = o.base.JoinPath(n.Name + ".ign").String()
	}
	data, form, unfit := o.platform.Fit(config.Ignition, location)
	if unfit != nil {
		problems.Errorf(n.Source("name"), "", "user-data of %s: %v", n.Name, unfit)
		return f, problems, nil
	}
	if config.HoldsAuthorityKey && o.platform.Metadata {
		problems.Warnf(n.Source("name"), "", "the user-data of %s gives a CA key to any process on it that can reach the metadata service; block that for pods", n.Name)
	}
	name := n.Name + o.platform.Extension()
	f = userDataFile{Node: n.Name, File: filepath.Join(o.output, name), Size: len(data), Form: form}
	if form == userdata.Pointer {
		f.Publish = filepath.Join(o.output, publishDir, n.Name+".ign")
		if o.base.Scheme == "http" || o.base.Scheme == "tftp" {
			problems.Warnf(diag.Position{}, "--url", "%s sends the nodes' credentials in the clear; use https, s3 or gs", o.base.Scheme)
		}
		if err := out.Write(publishDir+n.Name+".ign", config.Ignition, 0o600); err != nil {
			return f, problems, err
		}
	}
	return f, problems, out.Write(name, data, 0o600)
}
