package inspect

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_6_experimental/types"
	"go.yaml.in/yaml/v3"
)

// sections gives the parts of a config that have no path, each as YAML.
func (d *Decoder) sections(c types.Config) Config {
	var config Config
	add := func(kind Kind, name string, v any) {
		if e := d.section(kind, name, v); e.Contents != "" {
			config = append(config, e)
		}
	}
	for _, user := range c.Passwd.Users {
		add(User, "user:"+user.Name, user)
	}
	for _, group := range c.Passwd.Groups {
		add(Group, "group:"+group.Name, group)
	}
	for _, disk := range c.Storage.Disks {
		add(Storage, "disk:"+disk.Device, disk)
	}
	for _, raid := range c.Storage.Raid {
		add(Storage, "raid:"+raid.Name, raid)
	}
	for _, luks := range c.Storage.Luks {
		add(Storage, "luks:"+luks.Name, luks)
	}
	for _, filesystem := range c.Storage.Filesystems {
		add(Storage, "filesystem:"+filesystem.Device, filesystem)
	}
	add(Kernel, "kernelArguments", c.KernelArguments)
	add(Ignition, "ignition", c.Ignition)
	return config
}

// maxCachedSections bounds how many sections a Decoder remembers.
const maxCachedSections = 256

type sectionKey struct{ name, json string }

// section returns an entry without contents for a section that sets nothing.
func (d *Decoder) section(kind Kind, name string, v any) Entry {
	data, _ := json.Marshal(v) // Ignition's types are plain data
	key := sectionKey{name: name, json: string(data)}
	if e, known := d.sectionCache[key]; known {
		return e
	}
	if d.sectionCache == nil || len(d.sectionCache) >= maxCachedSections {
		d.sectionCache = map[sectionKey]Entry{}
	}
	e := Entry{Kind: kind, Name: name}
	e.setSection(data)
	d.sectionCache[key] = e
	return e
}

// setSection gives the entry the contents of a JSON object, both whole and masked.
func (e *Entry) setSection(data []byte) {
	var tree any
	_ = json.Unmarshal(data, &tree) // it was just marshalled
	tree = prune(tree)
	if tree == nil {
		return
	}
	e.Contents = toYAML(tree)
	e.mask(tree, "")
	if e.secrets != nil {
		e.masked = toYAML(tree)
	}
}

// prune drops empty objects, and gives whole numbers their type back.
func prune(tree any) any {
	switch tree := tree.(type) {
	case float64:
		return int64(tree)
	case []any:
		for i := range tree {
			tree[i] = prune(tree[i])
		}
	case map[string]any:
		for key := range tree {
			tree[key] = prune(tree[key])
			if tree[key] == nil {
				delete(tree, key)
			}
		}
		if len(tree) == 0 {
			return nil
		}
	}
	return tree
}

// secretFields are the ends of the paths at which the spec keeps secrets.
var secretFields = []string{
	".passwordHash",
	".httpHeaders.value",
	".keyFile.source",
	".keyFile.verification.hash",
	".clevis.custom.config",
}

func isSecretField(field string) bool {
	return slices.ContainsFunc(secretFields, func(end string) bool { return strings.HasSuffix(field, end) })
}

// mask moves the values of secretFields from the tree to the entry's secrets. At is the tree's own path.
func (e *Entry) mask(tree any, at string) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			e.mask(item, at)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			field := at + "." + key
			if text, ok := tree[key].(string); ok && isSecretField(field) {
				e.secrets = append(e.secrets, text)
				tree[key] = hidden
			} else {
				e.mask(tree[key], field)
			}
		}
	}
}

func toYAML(tree any) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(tree) // what came from JSON always encodes
	return out.String()
}
