package drift

import (
	"fmt"
	"strconv"

	ignition "github.com/coreos/ignition/v2/config/v3_4/types"
	json "github.com/go-json-experiment/json/v1"

	"github.com/parbake/parbake/internal/part/inline"
	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/system"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
)

// Wanted is what a first boot makes of a config. It holds the node's keys, so it is kept for one node at a time.
type Wanted struct {
	Node   *cluster.Node
	Record *record.Record

	cluster  *cluster.Cluster
	compiled *compile.Config
	config   ignition.Config
	os       *platform.Facts
	// entries are by the path at which they end up, once the system's links are followed.
	entries map[string]entry
}

// An entry is a file, directory or link as the config gives it. What it leaves open depends on the system.
type entry struct {
	// listed is the path as the config and its record spell it.
	listed string
	kind   kind
	access
	overwrite bool
	// hasSource is set on a file whose first part replaces what the system ships. Other parts are appended.
	hasSource bool
	parts     []part
	target    string
}

// A part of a file's contents is in the config, or else remote.
type part struct {
	data   []byte
	remote *ignition.Resource
}

// Want decodes a node's config.
func Want(c *cluster.Cluster, n *cluster.Node, config *compile.Config) (*Wanted, error) {
	w := &Wanted{Node: n, cluster: c, compiled: config, os: platform.Of(n.OS), entries: map[string]entry{}}
	if err := json.Unmarshal(config.Ignition, &w.config); err != nil {
		return nil, fmt.Errorf("the config of %s: %w", n.Name, err)
	}
	w.config = inline.Merge(w.config)

	w.addLinks()
	w.addDirectories()
	if err := w.addFiles(); err != nil {
		return nil, fmt.Errorf("the config of %s: %w", n.Name, err)
	}
	w.addUnits()

	var err error
	if w.Record, err = record.Parse(w.Contents(record.Path)); err != nil {
		return nil, fmt.Errorf("the config of %s: %w", n.Name, err)
	}
	return w, nil
}

// Contents returns what the config itself holds of a file, unit or drop-in. It is nil for any other path.
func (w *Wanted) Contents(path string) []byte {
	contents, _ := joinParts(w.entries[w.os.RealPath(path)].parts)
	return contents
}

// joinParts reports whether no part is remote.
func joinParts(parts []part) (contents []byte, whole bool) {
	for _, p := range parts {
		if p.remote != nil {
			return nil, false
		}
		contents = append(contents, p.data...)
	}
	return contents, true
}

func (w *Wanted) addLinks() {
	for _, link := range w.config.Storage.Links {
		e := w.newEntry(symlink, link.Node, nil)
		e.target = value(link.Target)
		if value(link.Hard) {
			e.kind = hardLink
		}
		w.add(e)
	}
}

func (w *Wanted) addDirectories() {
	for _, dir := range w.config.Storage.Directories {
		w.add(w.newEntry(directory, dir.Node, dir.Mode))
	}
}

func (w *Wanted) addFiles() error {
	for _, file := range w.config.Storage.Files {
		e := w.newEntry(regular, file.Node, file.Mode)
		e.hasSource = file.Contents.Source != nil
		resources := file.Append
		if e.hasSource {
			resources = append([]ignition.Resource{file.Contents}, resources...)
		}
		for _, resource := range resources {
			if inline.IsRemote(resource) {
				e.parts = append(e.parts, part{remote: &resource})
				continue
			}
			data, err := inline.Read(resource)
			if err != nil {
				return fmt.Errorf("%s: %w", file.Path, err)
			}
			e.parts = append(e.parts, part{data: data})
		}
		w.add(e)
	}
	return nil
}

// addUnits follows Ignition in that an empty drop-in is written, and an empty unit is not.
func (w *Wanted) addUnits() {
	addText := func(path, text string) {
		w.add(entry{listed: path, kind: regular, hasSource: true, parts: []part{{data: []byte(text)}}})
	}
	for _, unit := range w.config.Systemd.Units {
		for _, dropIn := range unit.Dropins {
			if dropIn.Contents != nil {
				addText(unitPath(unit.Name)+".d/"+dropIn.Name, *dropIn.Contents)
			}
		}
		switch {
		case value(unit.Mask):
			w.add(entry{listed: unitPath(unit.Name), kind: symlink, target: maskTarget})
		case value(unit.Contents) != "":
			addText(unitPath(unit.Name), *unit.Contents)
		}
	}
}

func (w *Wanted) newEntry(k kind, node ignition.Node, mode *int) entry {
	e := entry{listed: node.Path, kind: k, overwrite: value(node.Overwrite)}
	e.user, e.group = w.userOf(value(node.User.Name)), w.groupOf(value(node.Group.Name))
	if node.User.ID != nil {
		e.user = strconv.Itoa(*node.User.ID)
	}
	if node.Group.ID != nil {
		e.group = strconv.Itoa(*node.Group.ID)
	}
	if mode != nil {
		e.mode = octal(*mode & 0o777) // before spec 3.6, Ignition drops the setuid, setgid and sticky bits
	}
	return e
}

// userOf gives the number that the config gives a user, since the node may still have another under that name.
func (w *Wanted) userOf(name string) string {
	for _, user := range w.config.Passwd.Users {
		if user.Name == name && user.UID != nil {
			return strconv.Itoa(*user.UID)
		}
	}
	return name
}

func (w *Wanted) groupOf(name string) string {
	for _, group := range w.config.Passwd.Groups {
		if group.Name == name && group.Gid != nil {
			return strconv.Itoa(*group.Gid)
		}
	}
	return name
}

// add leaves out what is hidden as soon as the system is up.
func (w *Wanted) add(e entry) {
	if at := w.os.RealPath(e.listed); platform.VanishingTree(at) == "" {
		w.entries[at] = e
	}
}

func (w *Wanted) forSystem() system.Wanted {
	return system.Wanted{Cluster: w.cluster, Node: w.Node, Config: &w.config, Record: w.Record}
}

// value returns what an optional field holds, or the zero value.
func value[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}
