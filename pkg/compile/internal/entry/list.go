package entry

import (
	"bytes"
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
	for _, e := range l {
		e.section.add(&config, e.Element)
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
	w := jsonWriter{Buffer: bytes.NewBuffer(make([]byte, 0, size))}
	w.WriteByte('{')
	for _, s := range sections {
		for _, e := range l {
			if e.section == s {
				w.add(e)
			}
		}
	}
	w.close(nil)
	w.WriteString("}\n")
	return w.Bytes()
}

// A jsonWriter takes entries in the order of their sections, and writes the keys and brackets between them.
type jsonWriter struct {
	*bytes.Buffer
	open *section
}

func (w *jsonWriter) add(e *Entry) {
	next := e.section
	if w.open == next {
		w.WriteByte(',')
		w.Write(e.json)
		return
	}
	if w.open != nil {
		w.close(next)
		w.WriteByte(',')
	}
	if next.isList() && !sameParent(w.open, next) {
		w.WriteString(`"` + next.parent + `":{`)
	}
	w.WriteString(`"` + next.field + `":`)
	if next.isList() {
		w.WriteByte('[')
	}
	w.Write(e.json)
	w.open = next
}

// close ends the open list, and its parent too unless the next section shares it.
func (w *jsonWriter) close(next *section) {
	if w.open == nil || !w.open.isList() {
		return
	}
	w.WriteByte(']')
	if !sameParent(w.open, next) {
		w.WriteByte('}')
	}
}

func sameParent(a, b *section) bool { return a != nil && b != nil && a.parent == b.parent }
