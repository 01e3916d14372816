package entry

import (
	"reflect"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"
)

// UnitDir is where Ignition writes units and their drop-ins.
const UnitDir = "/etc/systemd/system/"

// A section is a place in a config that holds entries: a list, or an object that counts as one entry.
type section struct {
	// parent and field are the JSON keys that lead to it. An object has no parent.
	parent, field string
	// prefix and an element's key make the entry's name.
	prefix   string
	holds    reflect.Type
	elements func(*types.Config) []any
	fill     func(*types.Config, List)
}

// sections cover all of spec 3.4.0, in the order in which Butane writes them.
var sections = []*section{
	object("ignition", func(c *types.Config) *types.Ignition { return &c.Ignition }),
	object("kernelArguments", func(c *types.Config) *types.KernelArguments { return &c.KernelArguments }),
	list("passwd", "groups", "group:", func(c *types.Config) *[]types.PasswdGroup { return &c.Passwd.Groups }),
	list("passwd", "users", "user:", func(c *types.Config) *[]types.PasswdUser { return &c.Passwd.Users }),
	list("storage", "directories", "", func(c *types.Config) *[]types.Directory { return &c.Storage.Directories }),
	list("storage", "disks", "disk:", func(c *types.Config) *[]types.Disk { return &c.Storage.Disks }),
	list("storage", "files", "", func(c *types.Config) *[]types.File { return &c.Storage.Files }),
	list("storage", "filesystems", "fs:", func(c *types.Config) *[]types.Filesystem { return &c.Storage.Filesystems }),
	list("storage", "links", "", func(c *types.Config) *[]types.Link { return &c.Storage.Links }),
	list("storage", "luks", "luks:", func(c *types.Config) *[]types.Luks { return &c.Storage.Luks }),
	list("storage", "raid", "raid:", func(c *types.Config) *[]types.Raid { return &c.Storage.Raid }),
	list("systemd", "units", UnitDir, func(c *types.Config) *[]types.Unit { return &c.Systemd.Units }),
}

func list[T util.Keyed](parent, field, prefix string, in func(*types.Config) *[]T) *section {
	return &section{
		parent: parent,
		field:  field,
		prefix: prefix,
		holds:  reflect.TypeFor[T](),
		elements: func(c *types.Config) (elements []any) {
			for _, element := range *in(c) {
				elements = append(elements, element)
			}
			return elements
		},
		fill: func(c *types.Config, entries List) { *in(c) = Elements[T](entries) },
	}
}

func object[T any](field string, in func(*types.Config) *T) *section {
	return &section{
		field: field,
		holds: reflect.TypeFor[T](),
		elements: func(c *types.Config) []any {
			if reflect.ValueOf(*in(c)).IsZero() {
				return nil
			}
			return []any{*in(c)}
		},
		fill: func(c *types.Config, entries List) {
			for _, only := range Elements[T](entries) {
				*in(c) = only
			}
		},
	}
}

// Elements returns those of one of Ignition's types, in order.
func Elements[T any](entries List) []T {
	count := 0
	for _, e := range entries {
		if _, ok := e.Element.(T); ok {
			count++
		}
	}
	elements := make([]T, 0, count)
	for _, e := range entries {
		if _, ok := e.Element.(T); ok {
			elements = append(elements, e.Element.(T))
		}
	}
	return elements
}

func sectionOf(element any) *section {
	for _, s := range sections {
		if s.holds == reflect.TypeOf(element) {
			return s
		}
	}
	panic("no section of a config holds a " + reflect.TypeOf(element).String())
}

func (s *section) isList() bool { return s.parent != "" }

func (s *section) nameOf(element any) string {
	if !s.isList() {
		return s.field
	}
	return s.prefix + element.(util.Keyed).Key()
}
