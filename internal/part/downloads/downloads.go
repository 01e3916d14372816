// Package downloads is the format of /etc/parbake/downloads, from which a node installs its programs.
package downloads

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Where a node keeps the list, and a stamp for each line that it has installed.
const (
	ListPath = "/etc/parbake/downloads"
	StampDir = "/etc/parbake/downloaded"
)

// Unpinned stands where the lock has no SHA-256.
const Unpinned = "unpinned"

// A Line is one download.
type Line struct {
	URL, SHA256 string
	// Target is a program's path. For a tar.gz it is a directory, and ends with a slash.
	Target string
	// Members are what to take from a tar.gz. With none, all of it is taken.
	Members []string
}

// Origin returns what stands before a download's path in its URL.
func Origin(mirror string) string {
	if mirror == "" {
		return "https://"
	}
	return strings.TrimRight(mirror, "/") + "/"
}

// Parse reads a list or a stamp, and skips what is no download.
func Parse(text string) (lines []Line) {
	for line := range strings.Lines(text) {
		if f := strings.Fields(line); len(f) >= 3 {
			lines = append(lines, Line{URL: f[0], SHA256: f[1], Target: f[2], Members: f[3:]})
		}
	}
	return lines
}

// String gives the line as it stands in the list and in its stamp, with its newline.
func (l Line) String() string {
	return strings.Join(append([]string{l.URL, l.SHA256, l.Target}, l.Members...), " ") + "\n"
}

// Stamp returns the path that parbake-download writes once it has installed the line.
func (l Line) Stamp() string {
	return fmt.Sprintf("%s/%.16x", StampDir, sha256.Sum256([]byte(l.String())))
}

// IsArchive reports whether the download is a tar.gz.
func (l Line) IsArchive() bool { return strings.HasSuffix(l.Target, "/") }

// IsWholeArchive reports whether the programs' names are known only once the download is unpacked.
func (l Line) IsWholeArchive() bool { return l.IsArchive() && len(l.Members) == 0 }

// Programs returns the paths under which a node's record lists the line. For a whole archive that is its directory.
func (l Line) Programs() []string {
	if len(l.Members) == 0 {
		return []string{path.Clean(l.Target)}
	}
	var paths []string
	for _, member := range l.Members {
		paths = append(paths, path.Join(l.Target, path.Base(member)))
	}
	return paths
}

// Likeness says whether two lines install the same programs.
type Likeness int

// The likenesses.
const (
	Different Likeness = iota
	// SameIfPinHolds is a program that has gained a pin. The installed file's own SHA-256 decides.
	SameIfPinHolds
	Same
)

// Likeness holds the line against one that is installed. A new mirror or pin need not bring another program.
func (l Line) Likeness(installed Line) Likeness {
	switch {
	case l.Target != installed.Target || !slices.Equal(l.Members, installed.Members):
		return Different
	case l.SHA256 != Unpinned && l.SHA256 == installed.SHA256:
		return Same
	case l.publishedName() != installed.publishedName():
		return Different
	case l.SHA256 == Unpinned:
		return Same
	case installed.SHA256 == Unpinned && !l.IsArchive():
		return SameIfPinHolds
	}
	return Different
}

// A mirror serves each file below its publisher's host name, which is the last folder that looks like one.
var belowHost = regexp.MustCompile(`^.*/([a-z0-9.-]+\.[a-z]{2,}/.+)$`)

func (l Line) publishedName() string { return belowHost.ReplaceAllString(l.URL, "$1") }
