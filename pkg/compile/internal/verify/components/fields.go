package components

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/component"
	"github.com/parbake/parbake/internal/part/rule"
)

// fieldReader holds the user's fields against the types of one minor.
type fieldReader struct {
	*program
	types map[string]component.Type
}

func (p *program) readFields() {
	if len(p.fields) > 0 {
		r := fieldReader{p, p.Fields.In(p.minor)}
		r.readObject(setting{key: p.fieldsKey, path: p.fieldsKey}, "", p.fields)
	}
}

// readObject reads fields whose paths in the table start with prefix.
func (r fieldReader) readObject(parent setting, prefix string, fields map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := prefix + name
		s := setting{name: field, key: parent.key + "." + name, path: parent.path + "." + name}
		if _, known := r.types[field]; !known || strings.Contains(name, ".") {
			r.reportUnknownField(s, prefix, name)
		} else if fields[name] != nil {
			r.settings[field] = r.read(s, field, fields[name])
		}
	}
}

func (r fieldReader) read(s setting, field string, value any) setting {
	if value == nil {
		return s
	}
	if wanted := fieldComplaint(r.types[field], value); wanted != "" {
		r.report(rule.SettingType, s, "%s cannot read %s as %s, and would exit; %s",
			r.Name, describe(r.types[field], value), s.name, wanted)
		s.broken = true
		return s
	}
	switch r.types[field] {
	case component.Object:
		r.readObject(s, field+".", value.(map[string]any))
	case component.Map:
		entries := value.(map[string]any)
		for _, label := range slices.Sorted(maps.Keys(entries)) {
			if entries[label] != nil {
				item := setting{name: s.name + "." + label, key: s.key + "." + label, path: s.path + "." + label}
				item.label = label
				s.items = append(s.items, r.read(item, field+".*", entries[label]))
			}
		}
	case component.List:
		for i, element := range value.([]any) {
			item := setting{name: s.name, key: s.key + "." + strconv.Itoa(i), path: fmt.Sprintf("%s[%d]", s.path, i)}
			s.items = append(s.items, r.read(item, field+".*", element))
		}
	default:
		s.text = scalarText(value)
	}
	return s
}

func (r fieldReader) reportUnknownField(s setting, prefix, name string) {
	u := unknown{what: "field " + name, effect: "ignores it", meant: r.meantField(prefix, name)}
	if !strings.Contains(name, ".") {
		u.first, u.last = r.Fields.Minors(prefix + name)
	}
	r.reportUnknown(rule.UnknownField, s, u)
}

// meantField looks for a slip of spelling, then for the field at another depth, and then for a flag's name.
func (r fieldReader) meantField(prefix, name string) string {
	var siblings, elsewhere []string
	for _, field := range slices.Sorted(maps.Keys(r.types)) {
		if sibling, ok := strings.CutPrefix(field, prefix); ok && !strings.Contains(sibling, ".") {
			siblings = append(siblings, sibling)
		} else if field == name || strings.HasSuffix(field, "."+name) {
			elsewhere = append(elsewhere, nested(field))
		}
	}
	if sibling := nearest(name, siblings); sibling != "" {
		return sibling
	}
	if elsewhere != nil {
		return strings.Join(elsewhere, " or ")
	}
	if r.Flags != nil && prefix == "" {
		return nested(r.Flags.In(r.minor)[name].Field)
	}
	return ""
}

// nested writes a field's path as YAML, such as ipvs: {strictARP: ...}.
func nested(field string) string {
	depth := strings.Count(field, ".")
	if depth == 0 {
		return field
	}
	return strings.ReplaceAll(field, ".", ": {") + ": ..." + strings.Repeat("}", depth)
}
