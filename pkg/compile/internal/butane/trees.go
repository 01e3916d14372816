package butane

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"strconv"

	baseutil "github.com/coreos/butane/base/util"
	base "github.com/coreos/butane/base/v0_5"
	"github.com/coreos/butane/config/common"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/coreos/ignition/v2/config/validate"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// A tree is one of storage.trees as fcos 1.7.0 has it. Spec 3.4.0 can express its owner and its modes,
// but the translators for that spec know only local and path.
type tree struct {
	Local    string         `yaml:"local"`
	Path     string         `yaml:"path"`
	User     base.NodeUser  `yaml:"user"`
	Group    base.NodeGroup `yaml:"group"`
	FileMode any            `yaml:"file_mode"`
	DirMode  any            `yaml:"dir_mode"`
}

// A treeStyle is what a tree sets on all that it holds.
type treeStyle struct {
	source            *yamldoc.Value
	local, path       string
	owner             types.Node
	fileMode, dirMode *int
}

// readTrees returns the trees that set an owner or a mode.
func readTrees(doc *yamldoc.Value) (styles []treeStyle, problems diag.List) {
	for _, v := range valuesAt(doc, "storage.trees.*") {
		if v.Kind != yamldoc.Map {
			continue // Butane reports it
		}
		var t tree
		problems = append(problems, yamldoc.Decode(v, &t)...)
		style := treeStyle{
			source:   v,
			local:    t.Local,
			path:     cmp.Or(t.Path, "/"),
			owner:    types.Node{Path: "/", User: types.NodeUser(t.User), Group: types.NodeGroup(t.Group)},
			fileMode: readMode(v.Field("file_mode"), &problems),
			dirMode:  readMode(v.Field("dir_mode"), &problems),
		}
		for _, refusal := range validate.ValidateWithContext(style.owner, nil).Entries {
			problems.Errorf(v.Pos(), v.Path, "%s", refusal.Message)
		}
		if style.makesDirectories() || style.fileMode != nil {
			styles = append(styles, style)
		}
	}
	return styles, problems
}

func (s treeStyle) makesDirectories() bool {
	return s.dirMode != nil || s.owner.User != types.NodeUser{} || s.owner.Group != types.NodeGroup{}
}

func readMode(v *yamldoc.Value, problems *diag.List) *int {
	if !v.IsSet() {
		return nil
	}
	mode, ok := modeOf(v)
	if !ok || mode > 0o7777 {
		problems.Errorf(v.Pos(), v.Path, "expected a mode, such as 0644")
	} else if isDecimal(mode) {
		problems.Errorf(v.Pos(), v.Path, "%s", reworded(common.ErrDecimalMode.Error(), v))
	}
	return &mode
}

// modeOf reads a number as Butane's YAML library does, to which a leading zero means octal.
func modeOf(v *yamldoc.Value) (int, bool) {
	mode, err := strconv.ParseUint(v.Text, 0, 31)
	return int(mode), err == nil
}

func isDecimal(mode int) bool {
	return baseutil.CheckForDecimalMode(mode, false) != nil
}

// applyTrees gives what Butane has made of each tree its owner and modes.
// What the snippet also lists by itself keeps its owner, and its mode if it has one.
func applyTrees(styles []treeStyle, doc *yamldoc.Value, filesDir string, storage *types.Storage) (problems diag.List) {
	if len(styles) == 0 {
		return nil
	}
	listed := map[string]*yamldoc.Value{}
	for _, list := range []string{"files", "directories", "links"} {
		for _, v := range valuesAt(doc, "storage."+list+".*") {
			listed[v.Nearest("path").Text] = v
		}
	}
	for _, style := range styles {
		held, directories, err := style.walk(filesDir)
		if err != nil {
			problems.Errorf(style.source.Pos(), style.source.Path, "%v", err)
		}
		for i := range storage.Files {
			file := &storage.Files[i]
			if held[file.Path] && listed[file.Path] == nil {
				file.Node = style.node(file.Path)
			}
			if held[file.Path] && !listed[file.Path].Field("mode").IsSet() {
				file.Mode = cmp.Or(style.fileMode, file.Mode)
			}
		}
		for i, link := range storage.Links {
			if held[link.Path] && listed[link.Path] == nil {
				storage.Links[i].Node = style.node(link.Path)
			}
		}
		for _, directory := range directories {
			if listed[directory.Path] != nil {
				problems.Errorf(style.source.Pos(), style.source.Path,
					"a tree with user, group or dir_mode makes %s itself, so %s must not; remove one of them",
					directory.Path, listed[directory.Path].Path)
			}
			listed[directory.Path] = style.source
		}
		storage.Directories = append(storage.Directories, directories...)
	}
	return problems
}

// walk returns the paths on the node of the tree's files and links, and the directories that it makes.
func (s treeStyle) walk(filesDir string) (held map[string]bool, directories []types.Directory, err error) {
	held = map[string]bool{}
	root := filepath.Join(filesDir, filepath.FromSlash(s.local))
	err = filepath.WalkDir(root, func(local string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative, err := filepath.Rel(root, local)
		target := path.Join(s.path, filepath.ToSlash(relative))
		if !entry.IsDir() {
			held[target] = true
		} else if s.makesDirectories() {
			directory := types.Directory{Node: s.node(target)}
			directory.Mode = cmp.Or(s.dirMode, new(0o755))
			directories = append(directories, directory)
		}
		return err
	})
	return held, directories, err
}

func (s treeStyle) node(target string) types.Node {
	return types.Node{Path: target, User: s.owner.User, Group: s.owner.Group}
}
