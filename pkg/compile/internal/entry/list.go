package entry

import (
	"bytes"
	"crypto/sha256"
	"io"
	"slices"

	"github.com/coreos/ignition/v2/config/v3_4/types"
)

// List is a whole config.
type List []*Entry

// key is what Ignition merges by. Files, directories and links share their paths, and units have their own.
type key struct {
	name   string
	isUnit bool
}

func (e *Entry) key() key { return key{e.Name, e.section.prefix == UnitDir} }

// Overlay merges child over the list as Ignition merges two configs. An entry of the same name and kind
// is merged in its place, one of another kind is replaced, and the rest is appended.
func (l List) Overlay(child List, merge func(Collision) *Entry) List {
	merged := append(make(List, 0, len(l)+len(child)), l...)
	places := make(map[key]int, len(l))
	for i, e := range l {
		places[e.key()] = i
	}
	for _, e := range child {
		i, taken := places[e.key()]
		switch {
		case !taken:
			merged = append(merged, e)
		case l[i].section == e.section:
			merged[i] = merge(Collision{l[i], e})
		default:
			merged[i] = nil
			merged = append(merged, e)
		}
	}
	return slices.DeleteFunc(merged, func(e *Entry) bool { return e == nil })
}

// Without returns the list less the entries of that name.
func (l List) Without(name string) List {
	return slices.DeleteFunc(slices.Clone(l), func(e *Entry) bool { return e.Name == name })
}

// Config returns the list as Ignition's own type.
func (l List) Config() types.Config {
	var config types.Config
	for _, s := range sections {
		s.fill(&config, l)
	}
	return config
}

// JSON returns the bytes that Butane would write for the config.
func (l List) JSON() []byte {
	const roomForKeys = 256
	size := roomForKeys
	for _, e := range l {
		size += len(e.json) + len(",")
	}
	out := bytes.NewBuffer(make([]byte, 0, size))
	l.write(out)
	return out.Bytes()
}

// Digest returns the SHA-256 of what JSON returns.
func (l List) Digest() []byte {
	hash := sha256.New()
	l.write(hash)
	return hash.Sum(nil)
}

var comma = []byte(",")

// write takes a buffer or a hash, neither of which fails.
func (l List) write(out io.Writer) {
	var open *section
	for _, s := range sections {
		for _, e := range l {
			if e.section != s {
				continue
			}
			separator := comma
			if open != s {
				separator = []byte(between(open, s))
				open = s
			}
			_, _ = out.Write(separator)
			_, _ = out.Write(e.json)
		}
	}
	_, _ = io.WriteString(out, between(open, nil))
}

// between returns the JSON from the last entry of one section to the first of the next.
// Nil stands for the start or the end of the config.
func between(last, next *section) string {
	sameParent := last != nil && next != nil && last.parent == next.parent
	var text string
	if last != nil && last.isList() {
		text += "]"
		if !sameParent {
			text += "}"
		}
	}
	switch {
	case last == nil:
		text += "{"
	case next != nil:
		text += ","
	}
	switch {
	case next == nil:
		return text + "}\n"
	case !next.isList():
		return text + `"` + next.field + `":`
	case sameParent:
		return text + `"` + next.field + `":[`
	}
	return text + `"` + next.parent + `":{"` + next.field + `":[`
}
