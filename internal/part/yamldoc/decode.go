package yamldoc

import (
	"encoding"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/pkg/diag"
)

// Enum is a string type with a fixed set of values, matched in any letter case.
type Enum interface{ Values() []string }

// Decode fills the struct that out points to. Absent and null keys leave their
// field as it is. A single value is accepted wherever a list is expected.
//
// Fields are named by their yaml tag. Two options extend it: "inline" for an
// embedded struct, and "scalar" for the field that a struct takes when it is
// written as a single value, and that may have a name too. The tag lines:"many" lets a string hold line breaks,
// and with spaces:"kept" a quoted string keeps the spaces at its ends.
func Decode(v *Value, out any) diag.List {
	var d decoder
	d.decode(v, reflect.ValueOf(out).Elem(), textOptions{})
	return d.problems
}

// textOptions are what a field's tags say of the strings in it.
type textOptions struct{ multiline, keepSpaces bool }

type decoder struct{ problems diag.List }

func (d *decoder) errorf(v *Value, format string, args ...any) {
	d.problems.Errorf(v.Pos(), v.Path, format, args...)
}

func (d *decoder) decode(v *Value, out reflect.Value, opts textOptions) {
	if !v.IsSet() {
		return
	}
	_, isText := out.Addr().Interface().(encoding.TextUnmarshaler)
	kind := out.Kind()
	switch {
	case isText:
		d.scalar(v, out, textOptions{})
	case kind == reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		d.decode(v, out.Elem(), opts)
	case kind == reflect.Interface:
		d.checkPlain(v)
		if plain := v.Plain(); plain != nil {
			out.Set(reflect.ValueOf(plain))
		}
	case kind == reflect.Slice:
		d.list(v, out, opts)
	case kind == reflect.Map:
		d.mapping(v, out, opts)
	case kind == reflect.Struct:
		d.structure(v, out)
	default:
		d.scalar(v, out, opts)
	}
}

func (d *decoder) list(v *Value, out reflect.Value, opts textOptions) {
	elements := v.Elements()
	out.Set(reflect.MakeSlice(out.Type(), len(elements), len(elements)))
	for i, element := range elements {
		if !element.IsSet() {
			d.errorf(element, "this list item is empty; fill it in or remove it")
		}
		d.decode(element, out.Index(i), opts)
	}
}

// mapping drops a key whose value is null, unless the map holds pointers and so can record it.
func (d *decoder) mapping(v *Value, out reflect.Value, opts textOptions) {
	if v.Kind != Map {
		d.errorf(v, "expected a map of key: value, found %s", v.Kind)
		return
	}
	out.Set(reflect.MakeMapWithSize(out.Type(), len(v.Items)))
	for _, item := range v.Items {
		if hasControl(item.Name) {
			d.controlInKey(v, item)
			continue
		}
		element := reflect.New(out.Type().Elem()).Elem()
		if item.IsSet() || element.Kind() == reflect.Pointer {
			d.decode(item, element, opts)
			out.SetMapIndex(reflect.ValueOf(item.Name).Convert(out.Type().Key()), element)
		}
	}
}

func (d *decoder) controlInKey(v, item *Value) {
	d.problems.Errorf(item.KeyPos(), v.Path, "the key %q holds a line break or control character; remove it", item.Name)
}

func (d *decoder) structure(v *Value, out reflect.Value) {
	layout := layoutOf(out.Type())
	if v.Kind == Scalar && layout.scalar != nil {
		d.decode(v, out.FieldByIndex(layout.scalar.index), layout.scalar.text)
		return
	}
	if v.Kind != Map {
		examples := layout.names[:min(3, len(layout.names))]
		d.errorf(v, "expected a map with keys such as %s, found %s", strings.Join(examples, ", "), v.Kind)
		return
	}
	for _, item := range v.Items {
		if f, ok := layout.fields[item.Name]; ok {
			d.decode(item, out.FieldByIndex(f.index), f.text)
		} else {
			d.problems = append(d.problems, UnknownKey(item, layout.names))
		}
	}
}

func (d *decoder) scalar(v *Value, out reflect.Value, opts textOptions) {
	if v.Kind != Scalar {
		d.errorf(v, "expected a single value, found %s; quote it if it holds a colon or starts with { or [", v.Kind)
		return
	}
	text := strings.TrimSpace(v.Text)
	if opts.keepSpaces && v.style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		text = v.Text
	}
	if hasControl(text) && !opts.multiline {
		// The value stays out of the message: text with line breaks is often a pasted key.
		d.errorf(v, "the value holds a line break or control character; write it on one line")
		return
	}
	if err := setText(out, text); err != nil {
		d.errorf(v, "%v", err)
	}
}

func hasControl(s string) bool {
	const lineSeparator, paragraphSeparator = '\u2028', '\u2029'
	return strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsControl(r) || !isPrintable(r) || r == lineSeparator || r == paragraphSeparator
	})
}

func setText(out reflect.Value, text string) (err error) {
	switch target := out.Addr().Interface().(type) {
	case *netip.Addr:
		*target, err = ParseAddr(text)
	case *netip.Prefix:
		*target, err = parseNetwork(text)
	case encoding.TextUnmarshaler:
		err = target.UnmarshalText([]byte(text))
	case Enum:
		if !slices.Contains(target.Values(), strings.ToLower(text)) {
			return fmt.Errorf("%q is not one of %s", text, strings.Join(target.Values(), ", "))
		}
		out.SetString(strings.ToLower(text))
	case *int:
		if *target, err = strconv.Atoi(text); err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
	case *bool:
		if yaml.Unmarshal([]byte(strings.ToLower(text)), target) != nil || text == "" {
			return fmt.Errorf("%q is neither true nor false", text)
		}
	default:
		out.SetString(text)
	}
	return err
}

// ParseAddr reads an address in any spelling and returns its one canonical form.
func ParseAddr(text string) (netip.Addr, error) {
	addr, err := netip.ParseAddr(text)
	if err != nil || addr.Zone() != "" {
		return netip.Addr{}, fmt.Errorf("%q is not an IP address; write it like 192.0.2.11 or 2001:db8::11", text)
	}
	return addr.Unmap(), nil
}

func parseNetwork(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	switch {
	case err != nil || prefix.Addr().Is4In6():
		return netip.Prefix{}, fmt.Errorf("%q is not a network; write it like 10.233.64.0/18", text)
	case prefix != prefix.Masked():
		return prefix.Masked(), fmt.Errorf("%s has host bits set; did you mean %s?", text, prefix.Masked())
	}
	return prefix, nil
}

type field struct {
	index []int
	text  textOptions
}

// structLayout says which field of a struct takes which key.
type structLayout struct {
	names  []string
	fields map[string]field
	scalar *field
}

var layouts sync.Map

func layoutOf(t reflect.Type) *structLayout {
	if known, ok := layouts.Load(t); ok {
		return known.(*structLayout)
	}
	layout := &structLayout{fields: map[string]field{}}
	for _, f := range reflect.VisibleFields(t) {
		name, option, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		target := field{
			index: f.Index,
			text:  textOptions{multiline: f.Tag.Get("lines") == "many", keepSpaces: f.Tag.Get("spaces") == "kept"},
		}
		if option == "scalar" {
			layout.scalar = &target
		}
		if name != "" && name != "-" {
			layout.names = append(layout.names, name)
			layout.fields[name] = target
		}
	}
	layouts.Store(t, layout)
	return layout
}

// Keys lists the keys that Decode accepts for a struct.
func Keys[T any]() []string { return layoutOf(reflect.TypeFor[T]()).names }
