// Package snippet reads the user's Butane files, and remembers the line of each entry.
package snippet

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/compile/internal/butane"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/diag"
)

// Snippet is one Butane file, translated for one system.
type Snippet struct {
	Entries entry.List

	// names are those of the entries and their paths, sorted.
	names []string
	// filesDir is where its local files are.
	filesDir string
	// source is parsed again when a line is asked for.
	// A fleet may have thousands of snippets, and most have no problem.
	source func() *source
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
	config, problems := butane.Translate(doc, text, system, filesDir)
	if problems.HasErrors() {
		return nil, problems
	}
	complete(&config)
	s := &Snippet{Entries: split(config), filesDir: filesDir}
	for _, e := range s.Entries {
		s.names = append(append(s.names, e.Name), e.Paths...)
	}
	slices.Sort(s.names)
	s.names = slices.Compact(s.names)
	s.source = sync.OnceValue(func() *source { return readSource(file, text) })
	return s, problems
}

// complete gives entries the defaults that parbake's own have.
func complete(config *types.Config) {
	for i := range config.Storage.Files {
		f := &config.Storage.Files[i]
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
	for i := range config.Storage.Links {
		// Outside /etc, what stands in a link's way may be a directory of data.
		if l := &config.Storage.Links[i]; l.Overwrite == nil && strings.HasPrefix(l.Path, "/etc/") {
			l.Overwrite = new(true)
		}
	}
}

func split(config types.Config) entry.List {
	// Every node has the version already, and most snippets have nothing else in that section.
	others := config.Ignition
	others.Version = ""
	if reflect.ValueOf(others).IsZero() {
		config.Ignition = others
	}
	return entry.Split(config)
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
