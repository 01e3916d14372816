package mapping

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

// The readers below are as lenient as Kubespray, where an INI file or -e makes
// text of everything. Each refuses the import over a value of the wrong kind.

func isEmpty(value any) bool {
	switch value.(type) {
	case bool, int, float64:
		return false
	}
	return !python.Truthy(value)
}

// isChanged reports whether the inventory gives a variable another value than Kubespray's default.
func isChanged(v *vars.Value) bool { return v.Def != nil && !vars.IsDefault(v.Name, v.Data) }

func (m *Mapper) text(v *vars.Value) string { return m.textIn(v, v.Data) }

// textIn reads a part of a variable.
func (m *Mapper) textIn(v *vars.Value, part any) string {
	switch part.(type) {
	case nil:
		return ""
	case []any, *python.Dict, python.Vault:
		m.refuse(v, part, "text")
		return ""
	case bool:
		return strings.ToLower(python.Str(part))
	}
	return strings.TrimSpace(python.Str(part))
}

func (m *Mapper) flag(v *vars.Value) bool {
	value, ok := python.Bool(v.Data)
	if !ok && !isEmpty(v.Data) {
		m.refuse(v, v.Data, "true or false")
	}
	return value
}

// number returns an int, or nil if there is none.
func (m *Mapper) number(v *vars.Value) any {
	n, err := strconv.Atoi(strings.TrimSpace(python.Str(v.Data)))
	if err == nil {
		return n
	}
	if !isEmpty(v.Data) {
		m.refuse(v, v.Data, "a whole number")
	}
	return nil
}

// structure reads a list or mapping that was given as text.
func structure(value any) any {
	if text, ok := value.(string); ok && strings.IndexAny(text, "[{") == 0 {
		if parsed, ok := python.Literal(text); ok {
			return parsed
		}
	}
	return value
}

// items reads a list. One value stands for a list of one.
func items(value any) []any {
	if list, ok := structure(value).([]any); ok {
		return list
	}
	if !python.Truthy(value) {
		return nil
	}
	return []any{value}
}

// words reads a list of names, in which commas and spaces separate too, without repeats.
func (m *Mapper) words(from ...*vars.Value) []any {
	var words []any
	seen := map[string]bool{}
	for _, v := range from {
		for _, item := range items(v.Data) {
			text := m.textIn(v, item)
			// The shell quoting of an INI line turns ["a","b"] into [a,b].
			if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
				text = text[1 : len(text)-1]
			}
			for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
				if !seen[word] {
					seen[word] = true
					words = append(words, word)
				}
			}
		}
	}
	return words
}

func (m *Mapper) dict(v *vars.Value) *python.Dict { return m.dictIn(v, v.Data) }

func (m *Mapper) dictIn(v *vars.Value, part any) *python.Dict {
	dict, ok := structure(part).(*python.Dict)
	if !ok {
		if !isEmpty(part) {
			m.refuse(v, part, "a mapping")
		}
		return &python.Dict{}
	}
	return dict
}

// field reads a key of a mapping within a variable as text.
func (m *Mapper) field(v *vars.Value, part any, key string) string {
	value, _ := m.dictIn(v, part).Get(key)
	return m.textIn(v, value)
}

// address returns the zero Addr for a variable that is not set.
func (m *Mapper) address(v *vars.Value) netip.Addr {
	text := m.text(v)
	if text == "" {
		return netip.Addr{}
	}
	addr, err := netip.ParseAddr(text)
	if err != nil {
		m.refuse(v, text, "an IP address")
	}
	return addr
}

// prefix returns a network in its usual spelling, or nil if there is none.
func (m *Mapper) prefix(v *vars.Value) any {
	text := m.text(v)
	network, err := netip.ParsePrefix(text)
	if err == nil {
		return network.Masked().String()
	}
	if text != "" {
		m.refuse(v, text, "a network such as 10.233.0.0/18")
	}
	return nil
}

var credentials = regexp.MustCompile(`:.*@|PRIVATE KEY`)

func holdsSecret(value any) bool {
	switch v := value.(type) {
	case python.Vault:
		return true
	case string:
		return strings.ContainsAny(v, "@ ") && credentials.MatchString(v) || redact.Message(v) != v
	case []any:
		return slices.ContainsFunc(v, holdsSecret)
	case *python.Dict:
		for key, item := range v.All() {
			if isSecretEntry(key, item) || holdsSecret(item) {
				return true
			}
		}
	}
	return false
}

var headerName = regexp.MustCompile(`(?i)(url-?header|authorization|cookie)$`)

// isSecretEntry also counts HTTP headers, but not the kubelet's section "authorization".
func isSecretEntry(name string, value any) bool {
	_, isSection := value.(*python.Dict)
	return vars.IsSecret(name) || headerName.MatchString(name) && (name != "authorization" || !isSection)
}

const envPrefix = "PARBAKE_"

// fromEnvironment is how the cluster file says that a secret is given at build time.
func fromEnvironment(name string) any { return python.DictOf("env", name) }

func isReference(value any) bool {
	dict, ok := value.(*python.Dict)
	if !ok || dict.Len() != 1 {
		return false
	}
	name, _ := dict.Get("env")
	return strings.HasPrefix(python.Str(name), envPrefix)
}
