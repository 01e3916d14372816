package assemble

import (
	"path"
	"strconv"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/payload"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// entry is one element of an Ignition list: a file, a directory, a link, or a unit with its drop-ins.
type entry struct {
	plan.Piece
	dropIns []plan.Piece
}

func entriesOf(p *plan.Plan) []entry {
	entries := make([]entry, 0, len(p.Items))
	units := map[string]int{}
	for _, item := range p.Items {
		if item.Kind != plan.Unit && item.Kind != plan.DropIn {
			entries = append(entries, entry{Piece: item.Piece})
			continue
		}
		unit := item.Path
		if item.Kind == plan.DropIn {
			unit = strings.TrimSuffix(path.Dir(item.Path), ".d")
		}
		i, ok := units[unit]
		if !ok {
			i, units[unit] = len(entries), len(entries)
			entries = append(entries, entry{Piece: plan.Piece{Kind: plan.Unit, Path: unit}})
		}
		if item.Kind == plan.DropIn {
			entries[i].dropIns = append(entries[i].dropIns, item.Piece)
		} else {
			entries[i].Piece = item.Piece
		}
	}
	return entries
}

// identity is equal for entries that give the same JSON.
func (e entry) identity() plan.Piece {
	piece := e.Piece
	for _, dropIn := range e.dropIns {
		piece.Contents += "\x00" + dropIn.Path + "\x00" + dropIn.Contents
	}
	return piece
}

// describe writes all of an entry but its contents, or with them all of it.
func (e entry) describe(out *strings.Builder, withContents bool) {
	for _, text := range []string{
		strconv.Itoa(int(e.Kind)), e.Path, strconv.Itoa(int(e.Mode)), e.User, e.Group, strconv.FormatBool(e.Enabled), strconv.FormatBool(e.Masked),
	} {
		out.WriteString(text)
		out.WriteByte(0)
	}
	for _, dropIn := range e.dropIns {
		out.WriteString(dropIn.Path)
	}
	if withContents {
		out.WriteString(e.identity().Contents)
	}
	out.WriteByte(0)
}

// addTo appends the entry to a config, and returns it as Ignition's own type.
func (e entry) addTo(config *types.Config) any {
	node := types.Node{Path: e.Path, User: types.NodeUser{Name: unlessZero(e.User)}, Group: types.NodeGroup{Name: unlessZero(e.Group)}}
	// On a directory, overwrite would delete the contents.
	node.Overwrite = unlessZero(e.Kind != plan.Directory)
	mode := new(int(e.Mode))
	switch e.Kind {
	case plan.File:
		return add(&config.Storage.Files, types.File{Node: node, FileEmbedded1: types.FileEmbedded1{Contents: payload.Encode([]byte(e.Contents)), Mode: mode}})
	case plan.Directory:
		return add(&config.Storage.Directories, types.Directory{Node: node, DirectoryEmbedded1: types.DirectoryEmbedded1{Mode: mode}})
	case plan.Link:
		return add(&config.Storage.Links, types.Link{Node: node, LinkEmbedded1: types.LinkEmbedded1{Target: &e.Contents}})
	}
	unit := types.Unit{Name: path.Base(e.Path), Contents: unlessZero(e.Contents), Enabled: unlessZero(e.Enabled), Mask: unlessZero(e.Masked)}
	for _, dropIn := range e.dropIns {
		unit.Dropins = append(unit.Dropins, types.Dropin{Name: path.Base(dropIn.Path), Contents: &dropIn.Contents})
	}
	return add(&config.Systemd.Units, unit)
}

// outline returns all of a plan that is not an entry.
func outline(p *plan.Plan) types.Config {
	config := types.Config{Ignition: types.Ignition{Version: types.MaxVersion.String()}}
	config.KernelArguments.ShouldExist = distinct[types.KernelArgument](p.KernelArguments)
	if len(p.SSHKeys) > 0 {
		add(&config.Passwd.Users, types.PasswdUser{Name: "core", SSHAuthorizedKeys: distinct[types.SSHAuthorizedKey](p.SSHKeys)})
	}
	if p.KubeAccount {
		add(&config.Passwd.Groups, types.PasswdGroup{Name: "kube-cert", System: new(true)})
		add(&config.Passwd.Users, types.PasswdUser{
			Name: "kube", Gecos: new("Kubernetes user"), PrimaryGroup: new("kube-cert"), Shell: new("/sbin/nologin"),
			System: new(true), NoCreateHome: new(true), NoUserGroup: new(true),
		})
	}
	return config
}

// distinct drops repeats, which Ignition refuses.
func distinct[T ~string](values []string) []T {
	var list []T
	seen := map[string]bool{}
	for _, value := range values {
		if !seen[value] {
			seen[value] = true
			list = append(list, T(value))
		}
	}
	return list
}

func add[T any](list *[]T, element T) T {
	*list = append(*list, element)
	return element
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
