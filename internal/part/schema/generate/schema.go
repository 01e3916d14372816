package generate

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"unicode"
)

type object = map[string]any

// Schema returns a JSON Schema, in the draft that editors know best. It is as lenient
// as the loader: null anywhere, one value for a list, a number for a string, any letter case.
func (m *Model) Schema() ([]byte, error) {
	definitions := object{}
	root := m.structure(m.Root, definitions)
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "parbake cluster file"
	root["type"] = "object"
	root["definitions"] = definitions
	root["patternProperties"] = object{"^x-": object{"description": "Your own key, as a home for YAML anchors."}}
	version := root["properties"].(object)["version"].(object)
	version["enum"] = []any{m.Version, fmt.Sprint(m.Version)}

	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(root)
	return out.Bytes(), err
}

func (m *Model) schema(t reflect.Type, definitions object) object {
	if _, ok := m.Texts[t]; ok {
		return object{"type": []string{"string", "number", "null"}}
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		panic(fmt.Sprintf("%s is written as text, so the model's Texts must describe it", t))
	}
	if values := enumValues(t); values != nil {
		// Editors offer the enum, and accept the pattern.
		return object{"anyOf": []object{
			{"enum": values},
			{"type": []string{"string", "null"}, "pattern": anyCase(values...)},
		}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return m.schema(t.Elem(), definitions)
	case reflect.Interface:
		return object{}
	case reflect.String:
		return object{"type": []string{"string", "number", "boolean", "null"}}
	case reflect.Int:
		return object{"type": []string{"integer", "string", "null"}, "pattern": "^[+-]?[0-9]+$"}
	case reflect.Bool:
		return object{
			"type":    []string{"boolean", "string", "null"},
			"pattern": anyCase("true", "false", "yes", "no", "on", "off", "y", "n"),
		}
	case reflect.Slice:
		item := m.schema(t.Elem(), definitions)
		return object{"if": object{"type": "array"}, "then": object{"items": item}, "else": item}
	case reflect.Map:
		return object{"type": []string{"object", "null"}, "additionalProperties": m.schema(t.Elem(), definitions)}
	case reflect.Struct:
		if definitions[t.Name()] == nil {
			definitions[t.Name()] = m.structure(t, definitions)
		}
		// Draft 7 ignores whatever stands beside a $ref, such as a description.
		return object{"allOf": []object{{"$ref": "#/definitions/" + t.Name()}}}
	}
	panic(fmt.Sprintf("no schema for %s", t))
}

func (m *Model) structure(t reflect.Type, definitions object) object {
	keys, scalar := m.keys(t)
	properties := object{}
	for _, k := range keys {
		property := m.schema(k.typ, definitions)
		property["description"] = k.meaning
		if k.defaultValue != "" {
			property["description"] = k.meaning + " Default: " + k.defaultValue + "."
		}
		properties[k.name] = property
	}
	s := object{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	if scalar {
		s["type"] = []string{"object", "string", "number", "boolean", "null"}
	}
	if required := m.Required[t]; required != nil {
		s["required"] = required
	}
	return s
}

// anyCase matches the words in any letter case. JSON Schema's patterns have no flag for that.
func anyCase(words ...string) string {
	var pattern strings.Builder
	for i, word := range words {
		if i > 0 {
			pattern.WriteByte('|')
		}
		for _, r := range regexp.QuoteMeta(word) {
			if unicode.IsLetter(r) {
				fmt.Fprintf(&pattern, "[%c%c]", r, unicode.ToUpper(r))
			} else {
				pattern.WriteRune(r)
			}
		}
	}
	return "^(" + pattern.String() + ")$"
}
