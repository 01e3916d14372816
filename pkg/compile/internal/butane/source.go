package butane

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/coreos/butane/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/compile/internal/payload"
)

// Source writes an Ignition config as Butane that translates back to the same bytes.
func Source(ignition []byte, system *platform.Facts) ([]byte, error) {
	var config map[string]any
	if err := json.Unmarshal(ignition, &config); err != nil {
		return nil, err
	}
	if section, _ := config["ignition"].(map[string]any); len(section) > 1 {
		delete(section, "version")
	} else {
		delete(config, "ignition")
	}
	config["variant"], config["version"] = system.ButaneVariant, system.ButaneVersion
	if usesClevis(config) {
		// The flatcar versions that take Clevis give a newer spec.
		fcos := platform.Of("fcos")
		config["variant"], config["version"] = fcos.ButaneVariant, fcos.ButaneVersion
	}

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(node("", config))
	return out.Bytes(), err
}

func usesClevis(config map[string]any) bool {
	storage, _ := config["storage"].(map[string]any)
	volumes, _ := storage["luks"].([]any)
	return slices.ContainsFunc(volumes, func(volume any) bool {
		keys, _ := volume.(map[string]any)
		return keys["clevis"] != nil
	})
}

func node(key string, value any) *yaml.Node {
	switch v := value.(type) {
	case map[string]any:
		inlineText(v)
		mapping := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.SortedFunc(maps.Keys(v), readingOrder) {
			mapping.Content = append(mapping.Content, node("", util.Snake(key)), node(key, v[key]))
		}
		return mapping
	case []any:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v {
			list.Content = append(list.Content, node("", item))
		}
		return list
	case string:
		text := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v}
		// A block that starts with white space does not always read back the same.
		if strings.TrimLeft(v, " \t\r\n") != v {
			text.Style = yaml.DoubleQuotedStyle
		}
		return text
	case float64:
		if key == "mode" {
			return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprintf("0%03o", int(v))}
		}
		value = int64(v)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}

// inlineText replaces a data URL by its text, where Butane would make the same URL of it again.
func inlineText(resource map[string]any) {
	source, _ := resource["source"].(string)
	compression, explicit := resource["compression"].(string)
	text, err := payload.Decode(types.Resource{Source: &source, Compression: &compression})
	if explicit && err == nil && utf8.Valid(text) && *payload.Encode(text).Source == source {
		delete(resource, "source")
		delete(resource, "compression")
		resource["inline"] = string(text)
	}
}

// rank puts what names an entry first, and its long contents last.
var rank = map[string]int{
	"variant":  -3,
	"version":  -2,
	"path":     -1,
	"name":     -1,
	"contents": 1,
	"append":   2,
	"dropins":  2,
}

func readingOrder(a, b string) int {
	return cmp.Or(cmp.Compare(rank[a], rank[b]), strings.Compare(a, b))
}
