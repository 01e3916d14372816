package artifact

import (
	"context"
	"fmt"
	"regexp"
)

var osVersionPattern = regexp.MustCompile(`^[0-9]+(\.[0-9]+)+$`)

// Current asks the publisher which version the release's channel is at.
func (f *Fetcher) Current(ctx context.Context, r Release) (string, error) {
	var version string
	var err error
	if r.OS == flatcar {
		version, err = f.currentFlatcar(ctx, r)
	} else {
		var build fcosBuild
		build, err = f.currentFCOS(ctx, r, "metal")
		version = build.Release
	}
	if err == nil && !osVersionPattern.MatchString(version) {
		err = fmt.Errorf("the publisher gives %q, which is not a version", version)
	}
	if err != nil {
		return "", fmt.Errorf("version of %s: %w", r, err)
	}
	return version, nil
}

// OSFile brings one file of an OS release into the cache, verified against
// Flatcar's signature or the Fedora CoreOS metadata. pinned is the SHA-256 from
// the lock, or empty.
func (f *Fetcher) OSFile(ctx context.Context, o OSFile, pinned string) (Fetched, error) {
	d := download{url: o.URL, path: o.Path, pinned: pinned}
	if o.Release.OS == flatcar {
		d.proof, d.evidence = ProofSignature, o.URL+".sig"
		d.check = func(ctx context.Context, file, _ string) error { return f.checkSigned(ctx, o, file) }
	} else {
		d.proof = ProofChecksum
		d.check = func(ctx context.Context, _, digest string) error { return f.checkInStream(ctx, o, digest) }
	}
	return f.fetch(ctx, d)
}
