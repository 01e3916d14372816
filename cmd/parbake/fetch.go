package main

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/artifact"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
)

func newFetchCommand(a *app) *cobra.Command {
	var (
		fetcher          artifact.Fetcher
		want             artifact.Wanted
		kinds            []string
		from, signingKey string
		onlyImages       bool
	)
	cmd := &cobra.Command{
		Use:   "fetch FILE",
		Short: "Download and verify what the nodes need, and pin it in the lock",
		Long: `Download every binary that the nodes need into a cache, verify it against its
publisher's checksum, and pin its digest in the lock, so that nodes verify it too.
A web server that serves the cache is a mirror for artifacts.mirror.

It obeys HTTPS_PROXY, HTTP_PROXY and NO_PROXY, and resumes what was interrupted.`,
		Example: `  parbake fetch cluster.yaml
  parbake fetch cluster.yaml --os-image pxe --cache /srv/mirror
  parbake fetch cluster.yaml --list-images`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if want.OSKinds, err = parseOSKinds(kinds); err != nil {
				return err
			}
			if want.Latest && kinds == nil {
				return usagef("--latest goes with --os-image")
			}
			if fetcher.Mirror, err = parseMirror(from); err != nil {
				return err
			}
			c, err := a.load(args[0])
			if err != nil {
				return err
			}
			if onlyImages {
				return a.listImages(c)
			}
			if signingKey != "" {
				if fetcher.FlatcarKey, err = os.ReadFile(signingKey); err != nil {
					return err
				}
			}
			if fetcher.Cache, err = cacheOrDefault(fetcher.Cache); err != nil {
				return err
			}
			fetcher.Note = func(message string) { a.notef("%s", message) }
			fetcher.Progress = func(name string, offset, size int64) io.WriteCloser {
				return a.progress("Downloading "+path.Base(name), offset, size)
			}
			want.Downloads = compile.NeedsOf(c).Downloads
			fetched, err := fetcher.Cluster(cmd.Context(), c, want)
			if err != nil {
				return err
			}
			if c.Lock.Changed() {
				if err := c.Lock.Save(); err != nil {
					return err
				}
				a.notef("Updated %s: commit it, and build again so that the nodes verify what they download.", c.Lock.Path)
			}
			if a.format == "text" {
				printFetched(a.stdout, c, fetcher.Cache, fetched)
			}
			return a.resultAsJSON(map[string]any{"cache": fetcher.Cache, "files": fetched, "images": append([]string{}, compile.NeedsOf(c).Images...)})
		},
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&fetcher.Cache), "cache", "", "fill the folder `DIR` (default: parbake in the user's cache folder)")
	flags.StringSliceVar(&kinds, "os-image", nil, "also fetch this `KIND` of OS image: "+osKindList())
	flags.BoolVar(&want.Latest, "latest", false, "move OS releases that the lock pins to the newest of their channels")
	flags.StringVar(&from, "from", "", "download from the mirror at this `URL` instead of the publishers")
	flags.StringVar(&signingKey, "signing-key", "", "verify Flatcar images with the OpenPGP key in this `FILE` instead of Flatcar's")
	flags.IntVar(&fetcher.Retries, "retries", 5, "repeat a request that fails up to `N` times")
	flags.BoolVar(&onlyImages, "list-images", false, "only print the container images that the cluster pulls, one a line")
	return cmd
}

func (a *app) listImages(c *cluster.Cluster) error {
	images := append([]string{}, compile.NeedsOf(c).Images...)
	if a.format == "text" && len(images) > 0 {
		fmt.Fprintln(a.stdout, strings.Join(images, "\n"))
	}
	return a.resultAsJSON(map[string]any{"images": images})
}

func cacheOrDefault(cache artifact.Cache) (artifact.Cache, error) {
	if cache != "" {
		return cache, nil
	}
	return artifact.DefaultCache()
}

func osKindList() string {
	var names []string
	for _, kind := range osrelease.Kinds() {
		names = append(names, string(kind))
	}
	return strings.Join(names, ", ")
}

func parseOSKinds(names []string) (kinds []osrelease.Kind, err error) {
	for _, name := range names {
		kind := osrelease.Kind(strings.ToLower(name))
		if !slices.Contains(osrelease.Kinds(), kind) {
			return nil, usagef("--os-image is one of %s, not %q", osKindList(), name)
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

func parseMirror(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	mirror, err := url.Parse(text)
	if err != nil || mirror.Host == "" || mirror.Scheme != "http" && mirror.Scheme != "https" {
		return nil, usagef("--from needs an http:// or https:// URL") // not quoted: it may hold a password
	}
	return mirror, nil
}

var proofLabels = map[artifact.Proof]string{
	artifact.ProofLock:      "matches the lock",
	artifact.ProofChecksum:  "checksum verified",
	artifact.ProofSignature: "signature verified",
	artifact.ProofNone:      "pinned on first use",
}

func printFetched(w io.Writer, c *cluster.Cluster, cache artifact.Cache, fetched []artifact.Fetched) {
	fmt.Fprintf(w, "In %s:\n", cache)
	for _, file := range fetched {
		fmt.Fprintf(w, "  %-19s  %s\n", proofLabels[file.Proof], file.Path)
	}
	if images := compile.NeedsOf(c).Images; len(images) > 0 {
		fmt.Fprintf(w, "Container images, which nodes pull from their registries:\n  %s\n", strings.Join(images, "\n  "))
	}
}
