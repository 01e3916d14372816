package assemble

import (
	"path"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/payload"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// translate gives the entry that Butane would give for a piece.
func translate(piece plan.Piece) *entry.Entry {
	switch piece.Kind {
	case plan.File:
		return file(piece, payload.EncodeQuickly([]byte(piece.Contents)))
	case plan.Unit:
		return entry.NewUnit(types.Unit{
			Name:     path.Base(piece.Path),
			Contents: unlessZero(piece.Contents),
			Enabled:  unlessZero(piece.Enabled),
			Mask:     unlessZero(piece.Masked),
		})
	}
	return entry.New(element(piece))
}

func file(piece plan.Piece, encoded types.Resource) *entry.Entry {
	f := types.File{Node: node(piece)}
	f.Mode = new(int(piece.Mode))
	f.Contents = encoded
	return entry.NewFile(f, piece.Contents)
}

func element(piece plan.Piece) any {
	switch piece.Kind {
	case plan.Directory:
		directory := types.Directory{Node: node(piece)}
		directory.Mode = new(int(piece.Mode))
		directory.Overwrite = nil // which would delete its contents
		return directory
	case plan.Link:
		link := types.Link{Node: node(piece)}
		link.Target = &piece.Contents
		return link
	case plan.DropIn:
		return types.Unit{
			Name:    strings.TrimSuffix(path.Base(path.Dir(piece.Path)), ".d"),
			Dropins: []types.Dropin{{Name: path.Base(piece.Path), Contents: &piece.Contents}},
		}
	case plan.SSHKeys:
		return types.PasswdUser{
			Name:              piece.User,
			SSHAuthorizedKeys: distinctLines[types.SSHAuthorizedKey](piece.Contents),
		}
	case plan.SystemUser:
		return types.PasswdUser{
			Name:         piece.User,
			Gecos:        &piece.Contents,
			PrimaryGroup: &piece.Group,
			Shell:        new("/sbin/nologin"),
			System:       new(true),
			NoCreateHome: new(true),
			NoUserGroup:  new(true),
		}
	case plan.SystemGroup:
		return types.PasswdGroup{Name: piece.Group, System: new(true)}
	case plan.KernelArguments:
		return types.KernelArguments{ShouldExist: distinctLines[types.KernelArgument](piece.Contents)}
	}
	panic("no translation for " + piece.Path)
}

func node(piece plan.Piece) types.Node {
	return types.Node{
		Path:      piece.Path,
		User:      types.NodeUser{Name: unlessZero(piece.User)},
		Group:     types.NodeGroup{Name: unlessZero(piece.Group)},
		Overwrite: new(true),
	}
}

// distinctLines drops repeats, which Ignition refuses.
func distinctLines[T ~string](text string) []T {
	var lines []T
	seen := map[string]bool{}
	for line := range strings.SplitSeq(text, "\n") {
		if !seen[line] {
			seen[line] = true
			lines = append(lines, T(line))
		}
	}
	return lines
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
