package artifact

import (
	"context"
	"fmt"
	"regexp"
)

var osVersionPattern = regexp.MustCompile(`^[0-9]+(\.[0-9]+){2,3}$`)

// current asks the publisher which version the release's channel is at.
func (f *Fetcher) current(ctx context.Context, r Release) (string, error) {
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

// osFile is checked against Flatcar's signature or the Fedora CoreOS metadata.
func (f *Fetcher) osFile(o OSFile) download {
	d := download{url: o.URL, path: o.Path}
	if o.Release.OS == flatcar {
		d.proof, d.evidence = ProofSignature, o.URL+".sig"
		d.check = func(ctx context.Context, file, _ string) error { return f.checkSigned(ctx, o, file) }
	} else {
		d.proof = ProofChecksum
		d.check = func(ctx context.Context, _, digest string) error { return f.checkInStream(ctx, o, digest) }
	}
	return d
}
