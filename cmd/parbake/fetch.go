package main

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/interrupt"
	"github.com/parbake/parbake/internal/workflow/artifact"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/pkg/compile"
)

type fetchFlags struct {
	cache            artifact.Cache
	kinds            []string
	from, signingKey string
	retries          int
	latest           bool
	listImages       bool
}

func newFetchCommand(a *app) *cobra.Command {
	var f fetchFlags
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
		RunE: func(cmd *cobra.Command, args []string) error { return a.fetch(cmd.Context(), args[0], f) },
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&f.cache), "cache", "",
		"fill the folder `DIR` (default: parbake in the user's cache folder)")
	flags.StringSliceVar(&f.kinds, "os-image", nil, "also fetch this `KIND` of OS image: "+osKindList())
	flags.BoolVar(&f.latest, "latest", false, "move OS releases that the lock pins to the newest of their channels")
	flags.StringVar(&f.from, "from", "", "download from the mirror at this `URL` instead of the publishers")
	flags.StringVar(&f.signingKey, "signing-key", "",
		"verify Flatcar images with the OpenPGP key in this `FILE` instead of Flatcar's")
	flags.IntVar(&f.retries, "retries", 5, "repeat a request that fails up to `N` times")
	flags.BoolVar(&f.listImages, "list-images", false,
		"only print the container images that the cluster pulls, one a line")
	return cmd
}

func (a *app) fetch(ctx context.Context, file string, f fetchFlags) error {
	kinds, err := parseOSKinds(f.kinds)
	if err != nil {
		return err
	}
	if f.latest && len(kinds) == 0 {
		return usagef("--latest goes with --os-image")
	}
	mirror, err := parseMirror(f.from)
	if err != nil {
		return err
	}
	p, err := a.open(file)
	if err != nil {
		return err
	}
	c := p.Cluster()
	needs := compile.NeedsOf(c)
	if f.listImages {
		return a.printImages(needs.Images)
	}

	fetcher, err := a.newFetcher(f, mirror)
	if err != nil {
		return err
	}
	want := artifact.Wanted{Downloads: needs.Downloads, OSKinds: kinds, Latest: f.latest}
	fetched, err := fetcher.Cluster(ctx, c, want)
	if err != nil {
		return err
	}
	if c.Lock.Changed() {
		if err := interrupt.Whole(ctx, c.Lock.Save); err != nil {
			return err
		}
		a.notef("Updated %s: commit it, and build again so that the nodes verify what they download.", c.Lock.Path)
	}
	return a.printFetched(fetcher.Cache, fetched, needs.Images)
}

func (a *app) newFetcher(f fetchFlags, mirror *url.URL) (*artifact.Fetcher, error) {
	fetcher := &artifact.Fetcher{
		Mirror:  mirror,
		Retries: f.retries,
		Note:    a.note,
		Progress: func(name string, offset, size int64) io.WriteCloser {
			return a.byteProgress("Downloading "+path.Base(name), offset, size)
		},
	}
	var err error
	if f.signingKey != "" {
		if fetcher.FlatcarKey, err = os.ReadFile(f.signingKey); err != nil {
			return nil, err
		}
	}
	fetcher.Cache, err = cacheOrDefault(f.cache)
	return fetcher, err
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

func (a *app) printFetched(cache artifact.Cache, fetched []artifact.Fetched, images []string) error {
	if a.format == "json" {
		return a.resultAsJSON(map[string]any{"cache": cache, "files": fetched, "images": orEmpty(images)})
	}
	fmt.Fprintf(a.stdout, "In %s:\n", cache)
	for _, file := range fetched {
		fmt.Fprintf(a.stdout, "  %-19s  %s\n", proofLabels[file.Proof], file.Path)
	}
	if len(images) > 0 {
		fmt.Fprintln(a.stdout, "Container images, which nodes pull from their registries:")
	}
	for _, image := range images {
		fmt.Fprintf(a.stdout, "  %s\n", image)
	}
	return nil
}

func (a *app) printImages(images []string) error {
	if a.format == "json" {
		return a.resultAsJSON(map[string]any{"images": orEmpty(images)})
	}
	for _, image := range images {
		fmt.Fprintln(a.stdout, image)
	}
	return nil
}
