package artifact

import (
	"context"
	"fmt"
	"regexp"

	"github.com/parbake/parbake/internal/workflow/osrelease"
)

var osVersionPattern = regexp.MustCompile(`^[0-9]+(\.[0-9]+){2,3}$`)

// current asks the publisher which version the release's channel is at.
func (f *Fetcher) current(ctx context.Context, r osrelease.Release) (string, error) {
	var version string
	var err error
	if r.IsFlatcar() {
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
func (f *Fetcher) osFile(o osrelease.File) download {
	d := download{url: o.URL, path: o.Path}
	if o.Release.IsFlatcar() {
		d.proof = ProofSignature
		d.evidence = o.URL + ".sig"
		d.check = func(ctx context.Context, file, _ string) error { return f.checkSigned(ctx, o, file) }
	} else {
		d.proof = ProofChecksum
		d.check = func(ctx context.Context, _, digest string) error { return f.checkInStream(ctx, o, digest) }
	}
	return d
}
