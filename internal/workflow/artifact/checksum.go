package artifact

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
)

// checksumLine matches a bare SHA-256, or a line as sha256sum prints it.
var checksumLine = regexp.MustCompile(`^([0-9a-fA-F]{64})(?:\s+\*?(.+))?$`)

// checksumFor finds the digest of the file called name in a checksum list.
func checksumFor(name string, list []byte) (string, bool) {
	for line := range strings.Lines(string(list)) {
		m := checksumLine.FindStringSubmatch(strings.TrimSpace(line))
		if m != nil && (m[2] == "" || path.Base(m[2]) == name) {
			return strings.ToLower(m[1]), true
		}
	}
	return "", false
}

// checkListed compares the digest of the file at mirrorPath with the publisher's list.
func (f *Fetcher) checkListed(ctx context.Context, listURL, mirrorPath, digest string) error {
	list, err := f.index(ctx, listURL)
	if err != nil {
		return fmt.Errorf("checksum of %s: %w", path.Base(mirrorPath), err)
	}
	want, ok := checksumFor(path.Base(mirrorPath), list)
	if !ok {
		return fmt.Errorf("%s holds no SHA-256 for %s", listURL, path.Base(mirrorPath))
	}
	return comparePublished(mirrorPath, digest, want)
}

func comparePublished(mirrorPath, digest, published string) error {
	if digest != published {
		return fmt.Errorf("%w: %s has SHA-256 %s, but its publisher says %s",
			ErrMismatch, mirrorPath, digest, published)
	}
	return nil
}
