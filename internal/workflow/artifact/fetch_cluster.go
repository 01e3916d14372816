package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
)

// Artifact is one file that a node downloads.
type Artifact = compile.Download

// ReleaseOf returns the release that a node runs. Its version is osVersion, or
// else the one that the lock pins, or else empty.
func ReleaseOf(c *cluster.Cluster, n *cluster.Node) Release {
	r := Release{OS: string(n.OS), Channel: n.OSChannel, Arch: string(n.Arch)}
	r.Version = cmp.Or(n.OSVersion, c.Lock.OSVersions[r.lockKey()])
	return r
}

func (r Release) lockKey() string { return r.OS + "-" + r.Channel + "-" + r.Arch }

// OSFiles lists what a node needs to boot from one kind of image. Where a live
// Flatcar will install to disk, that includes the disk image, which it downloads.
func OSFiles(c *cluster.Cluster, n *cluster.Node, kind OSKind) ([]OSFile, error) {
	r := ReleaseOf(c, n)
	files, err := r.Files(kind)
	if err != nil || r.OS != flatcar || n.InstallDisk == "" || kind != PXE && kind != ISO {
		return files, err
	}
	disk, err := r.Files(Metal)
	return append(files, disk...), err
}

// Wanted says what to fetch beside the nodes' binaries.
type Wanted struct {
	OSKinds []OSKind
	// Latest moves the OS releases that the lock pins to their channels' newest.
	Latest bool
}

// Cluster brings all that the nodes need into the cache. If it all verifies, it
// pins each digest and OS release in c.Lock, which the caller must save. A digest
// that is pinned already is never changed.
func (f *Fetcher) Cluster(ctx context.Context, c *cluster.Cluster, want Wanted) ([]Fetched, error) {
	if len(want.OSKinds) > 0 {
		if err := f.pinReleases(ctx, c, want.Latest); err != nil {
			return nil, err
		}
	}
	downloads, err := f.downloadsOf(c, want.OSKinds)
	if err != nil {
		return nil, err
	}
	var fetched []Fetched
	var failures []error
	for _, d := range downloads {
		d.pinned = c.Lock.Digests[d.path]
		got, err := f.fetch(ctx, d)
		if err == nil {
			fetched = append(fetched, got)
			continue
		}
		failures = append(failures, err)
		// Any other fault, such as no network, would only repeat for each file.
		if _, answered := errors.AsType[*statusError](err); !errors.Is(err, ErrMismatch) && (!answered || transient(err)) {
			break
		}
	}
	if len(failures) > 0 {
		return fetched, errors.Join(failures...)
	}
	for _, got := range fetched {
		c.Lock.Digests[got.Path] = got.SHA256
	}
	return fetched, nil
}

func (f *Fetcher) pinReleases(ctx context.Context, c *cluster.Cluster, latest bool) error {
	for _, n := range c.Nodes {
		r := ReleaseOf(c, n)
		if n.OSVersion != "" || r.Version != "" && !latest {
			continue
		}
		version, err := f.current(ctx, r)
		if err != nil {
			return err
		}
		c.Lock.OSVersions[r.lockKey()] = version
	}
	return nil
}

// downloadsOf lists each file once, sorted by path.
func (f *Fetcher) downloadsOf(c *cluster.Cluster, kinds []OSKind) ([]download, error) {
	var downloads []download
	seen := map[string]bool{}
	add := func(d download) {
		if !seen[d.path] {
			seen[d.path], downloads = true, append(downloads, d)
		}
	}
	for _, a := range compile.NeedsOf(c).Downloads {
		add(f.binary(a))
	}
	for _, kind := range kinds {
		// In a mixed cluster, a kind may exist for only some of the systems.
		var lacking []string
		published := false
		for _, n := range c.Nodes {
			files, err := OSFiles(c, n, kind)
			if err != nil && !slices.Contains(lacking, err.Error()) {
				lacking = append(lacking, err.Error())
			}
			for _, file := range files {
				add(f.osFile(file))
				published = true
			}
		}
		for _, reason := range lacking {
			if !published {
				return nil, fmt.Errorf("%s; choose another kind of image", reason)
			}
			f.notef("%s", reason)
		}
	}
	slices.SortFunc(downloads, func(a, b download) int { return cmp.Compare(a.path, b.path) })
	return downloads, nil
}

// binary is checked against its publisher's checksum, if there is one.
func (f *Fetcher) binary(a Artifact) download {
	d := download{url: a.URL, path: a.Path, proof: ProofNone}
	if a.ChecksumURL == "" {
		d.form = new(formOf(a))
	} else {
		d.proof, d.evidence = ProofChecksum, a.ChecksumURL
		d.check = func(ctx context.Context, _, digest string) error {
			return f.checkListed(ctx, a.ChecksumURL, a.Path, digest)
		}
	}
	return d
}
