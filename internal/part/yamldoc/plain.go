package yamldoc

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Plain returns the value as maps, slices, strings, numbers and booleans, each of the type that Kubernetes gives it.
// Kubernetes reads YAML 1.1, in which an unquoted yes or off is a boolean. Keys stay as they were typed.
func (v *Value) Plain() any {
	switch v.Kind {
	case List:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.Plain()
		}
		return items
	case Map:
		fields := make(map[string]any, len(v.Items))
		for _, item := range v.Items {
			fields[item.Name] = item.Plain()
		}
		return fields
	case Scalar:
		return v.typed()
	}
	return nil
}

func (v *Value) typed() any {
	if v.style == 0 || v.tag == "!!bool" {
		// Source: resolve.go in go.yaml.in/yaml/v2, on which sigs.k8s.io/yaml is built.
		switch v.Text {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false
		}
	}
	var typed any
	node := yaml.Node{Kind: yaml.ScalarNode, Tag: v.tag, Value: v.Text}
	if v.tag == "!!str" || v.tag == "!!timestamp" || node.Decode(&typed) != nil {
		return v.Text
	}
	return typed
}

// checkPlain refuses the text that would not come out of a Kubernetes file as it went in.
func (d *decoder) checkPlain(v *Value) {
	for _, item := range v.Items {
		if hasControl(item.Name) {
			d.controlInKey(v, item)
		} else {
			d.checkPlain(item)
		}
	}
	if v.Kind != Scalar {
		return
	}
	// On the way through JSON, U+0085 would be folded like a line break.
	unwritable := func(r rune) bool { return !isPrintable(r) || r == '\u0085' }
	if text, _ := v.typed().(string); !utf8.ValidString(text) || strings.ContainsFunc(text, unwritable) {
		d.errorf(v, "the value holds a control character, or bytes that are not UTF-8; remove them")
	}
}
