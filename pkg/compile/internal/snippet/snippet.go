// Package snippet reads the user's Butane files, and remembers the line of each entry.
package snippet

import (
	"reflect"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/compile/internal/butane"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/diag"
)

// Snippet is one Butane file, translated for one system.
type Snippet struct {
	Config types.Config
	// Entries are the same config, taken apart.
	Entries entry.List
	// Doc is the file as it is written.
	Doc *yamldoc.Value
	// origins holds the entry behind each path that the snippet writes. Units count by their paths.
	origins map[string]*yamldoc.Value
}

// Parse translates a snippet. It returns nil if the snippet has errors.
func Parse(file string, text []byte, system *platform.Facts, filesDir string) (*Snippet, diag.List) {
	doc, problems := yamldoc.Parse(file, text)
	if problems.HasErrors() {
		return nil, problems
	}
	if version := doc.Get("ignition.version"); version != nil {
		problems.Errorf(version.KeyPos(), version.Path,
			"this is an Ignition config, not Butane; merge it from a snippet, with ignition.config.merge and local")
	} else if replace := doc.Get("ignition.config.replace"); replace.IsSet() {
		problems.Errorf(replace.KeyPos(), replace.Path,
			"this would replace the node's whole config at boot; use merge")
	}
	if problems.HasErrors() {
		return nil, problems
	}
	s := &Snippet{Doc: doc, origins: map[string]*yamldoc.Value{}}
	if s.Config, problems = butane.Translate(doc, text, system, filesDir); problems.HasErrors() {
		return nil, problems
	}
	s.index()
	s.complete()
	s.split()
	return s, problems
}

// Origin returns the entry that writes a path, or nil.
func (s *Snippet) Origin(path string) *yamldoc.Value { return s.origins[path] }

// Origin returns the entry of the last snippet that writes a path, or nil.
func Origin(snippets []*Snippet, path string) *yamldoc.Value {
	for _, s := range slices.Backward(snippets) {
		if origin := s.Origin(path); origin != nil {
			return origin
		}
	}
	return nil
}

func (s *Snippet) index() {
	// What Butane generates from a tree or a filesystem has no entry of its own.
	storage := s.Config.Storage
	generated := s.Doc.Nearest("storage.trees")
	for _, f := range storage.Files {
		s.origins[f.Path] = generated
	}
	for _, d := range storage.Directories {
		s.origins[d.Path] = generated
	}
	for _, l := range storage.Links {
		s.origins[l.Path] = generated
	}
	for _, u := range s.Config.Systemd.Units {
		s.origins[entry.UnitDir+u.Name] = s.Doc.Nearest("storage.filesystems")
	}

	for _, list := range []string{"storage.files", "storage.directories", "storage.links"} {
		for _, written := range s.Doc.Get(list).Elements() {
			if at := written.Field("path"); at != nil {
				s.origins[at.Text] = written
			}
		}
	}
	for kind, list := range map[string]string{"user:": "passwd.users", "group:": "passwd.groups"} {
		for _, written := range s.Doc.Get(list).Elements() {
			s.origins[kind+written.Nearest("name").Text] = written
		}
	}
	s.origins[plan.KernelArgumentsName] = s.Doc.Field("kernel_arguments")
	for _, unit := range s.Doc.Get("systemd.units").Elements() {
		name := unit.Nearest("name").Text
		s.origins[entry.UnitDir+name] = unit
		for _, dropIn := range unit.Field("dropins").Elements() {
			s.origins[entry.DropInPath(name, dropIn.Nearest("name").Text)] = dropIn
		}
	}
}

// complete gives entries the defaults that parbake's own have.
func (s *Snippet) complete() {
	for i := range s.Config.Storage.Files {
		f := &s.Config.Storage.Files[i]
		if f.Contents.Source == nil {
			continue
		}
		// Otherwise the boot fails on the day that the system starts to ship the file.
		if f.Overwrite == nil {
			f.Overwrite = new(true)
		}
		// Otherwise it would inherit the compression of the file that it replaces.
		if f.Contents.Compression == nil {
			f.Contents.Compression = new("")
		}
	}
	for i := range s.Config.Storage.Links {
		// Outside /etc, what stands in a link's way may be a directory of data.
		if l := &s.Config.Storage.Links[i]; l.Overwrite == nil && strings.HasPrefix(l.Path, "/etc/") {
			l.Overwrite = new(true)
		}
	}
}

func (s *Snippet) split() {
	config := s.Config
	// Every node has the version already, and most snippets have nothing else in that section.
	config.Ignition.Version = ""
	if !reflect.ValueOf(config.Ignition).IsZero() {
		config.Ignition.Version = s.Config.Ignition.Version
	}
	s.Entries = entry.Split(config)
}

// Locals returns the paths of the files and folders that a snippet includes, as they are written.
func Locals(doc *yamldoc.Value) (paths []string) {
	if doc == nil {
		return nil
	}
	for _, item := range doc.Items {
		if item.Name != "local" && !strings.HasSuffix(item.Name, "_local") {
			paths = append(paths, Locals(item)...)
			continue
		}
		for _, path := range item.Elements() {
			paths = append(paths, path.Text)
		}
	}
	return paths
}
