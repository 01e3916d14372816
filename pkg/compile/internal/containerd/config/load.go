package config

import (
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// A Set is the files that containerd loads.
type Set struct {
	// Sources are the main file and then its drop-ins, in the order in which containerd reads them.
	Sources []Source
	// Unseen are the drop-ins whose text is not known at build time.
	Unseen []Import
	// Containerd1 is set for containerd 1.7, which reads version 2 at most.
	Containerd1 bool
}

// A Source is a file of a node's config.
type Source struct {
	*entry.Text
	*File
	// Private is set if not everyone may read it.
	Private bool
}

// An Import is a path that a file's imports lead to.
type Import struct {
	Path string
	By   Source
}

// Load follows the imports of a main file. It returns nil if the text of that is not known.
func Load(entries entry.List, main string, containerd1 bool) *Set {
	i := slices.IndexFunc(entries, func(e *entry.Entry) bool { return e.Name == main })
	if i < 0 || !isKnown(entries[i]) {
		return nil
	}
	set := &Set{Sources: []Source{sourceOf(entries[i])}, Containerd1: containerd1}
	loaded := map[string]bool{main: true}
	for next := 0; next < len(set.Sources); next++ {
		importer := set.Sources[next]
		for _, pattern := range importer.Imports() {
			found := matching(entries, pattern)
			if len(found) == 0 && !strings.Contains(pattern, "*") {
				set.Unseen = append(set.Unseen, Import{Path: pattern, By: importer})
			}
			for _, e := range found {
				switch {
				case loaded[e.Name]:
				case isKnown(e):
					set.Sources = append(set.Sources, sourceOf(e))
				default:
					set.Unseen = append(set.Unseen, Import{Path: e.Name, By: importer})
				}
				loaded[e.Name] = true
			}
		}
	}
	return set
}

// Imports returns the patterns that a file imports, as absolute paths.
func (s Source) Imports() []string {
	setting, _ := s.Get(Imports)
	patterns := setting.Strings()
	for i, pattern := range patterns {
		if !path.IsAbs(pattern) {
			pattern = path.Dir(s.Path) + "/" + pattern
		}
		patterns[i] = path.Clean(pattern)
	}
	return patterns
}

// matching returns the files and links that a pattern names, sorted. Only with a * is it a glob.
func matching(entries entry.List, pattern string) (found entry.List) {
	isGlob := strings.Contains(pattern, "*")
	fixedStart := pattern[:max(strings.IndexAny(pattern, `*?[\`), 0)]
	for _, e := range entries {
		matches := e.Name == pattern
		if isGlob && strings.HasPrefix(e.Name, fixedStart) {
			matches, _ = path.Match(pattern, e.Name) // a bad pattern matches nothing
		}
		if matches {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b *entry.Entry) int { return strings.Compare(a.Name, b.Name) })
	return found
}

func isKnown(e *entry.Entry) bool {
	_, isFile := e.Element.(types.File)
	return isFile && !e.Payload.Remote && e.Payload.Unreadable == nil
}

func sourceOf(e *entry.Entry) Source {
	mode := e.Element.(types.File).Mode
	return Source{Text: e.Texts[0], File: Read(e.Texts[0]), Private: mode != nil && *mode&0o004 == 0}
}

// Main returns the file that containerd is started with.
func (s *Set) Main() Source { return s.Sources[0] }

// Parses reports whether every file is TOML.
func (s *Set) Parses() bool {
	return !slices.ContainsFunc(s.Sources, func(source Source) bool { return source.Fault != nil })
}

// CanMerge reports whether there are drop-ins, and all of them can be read.
// To merge only some would change which of two files has the last word.
func (s *Set) CanMerge() bool { return len(s.Sources) > 1 && len(s.Unseen) == 0 && s.Parses() }

// Version returns that of the merged file: that of the main file and at least 2,
// or 3 if a file needs it and containerd can read it.
func (s *Set) Version() int {
	version, _ := s.Main().Version()
	for _, source := range s.Sources {
		if !s.Containerd1 && slices.ContainsFunc(source.Settings, Setting.NeedsVersion3) {
			return max(version, 3)
		}
	}
	return max(version, 2)
}

// Texts holds a set in a form that can be compared, so that nodes can share its merge.
type Texts struct {
	// joined has each file's path and contents, parted by a zero byte, which neither a path nor TOML has.
	joined      string
	containerd1 bool
}

// Texts is for a set that can be merged.
func (s *Set) Texts() Texts {
	parts := make([]string, 0, 2*len(s.Sources))
	for _, source := range s.Sources {
		parts = append(parts, source.Path, source.Contents)
	}
	return Texts{joined: strings.Join(parts, "\x00"), containerd1: s.Containerd1}
}

// Set reads the texts again.
func (t Texts) Set() *Set {
	set := &Set{Containerd1: t.containerd1}
	for pair := range slices.Chunk(strings.Split(t.joined, "\x00"), 2) {
		text := &entry.Text{Path: pair[0], Contents: pair[1]}
		set.Sources = append(set.Sources, Source{Text: text, File: Read(text)})
	}
	return set
}
