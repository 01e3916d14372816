package inspect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_6_experimental/types"
)

// The bits of a mode that let any user read a file, and enter a directory.
const (
	worldReadable   = 0o004
	worldSearchable = 0o001
)

func (d *Decoder) entries(c types.Config) (Config, error) {
	config := make(Config, 0, len(c.Storage.Files)+2*len(c.Systemd.Units)+8)
	privateDirs := map[string]bool{"/root": true}
	for _, dir := range c.Storage.Directories {
		mode := modeOr(dir.Mode, 0o755)
		if mode&worldSearchable == 0 {
			privateDirs[path.Clean(dir.Path)] = true
		}
		config = append(config, pathEntry(Directory, dir.Node, mode))
	}
	for _, file := range c.Storage.Files {
		e, err := d.file(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", OneLine(file.Path), err)
		}
		e.private = e.private || isUnder(privateDirs, e.Name)
		config = append(config, e)
	}
	for _, link := range c.Storage.Links {
		config = append(config, linkEntry(link))
	}
	written := map[string]int{}
	for i, e := range config {
		if strings.HasPrefix(e.Name, UnitDir) {
			written[e.Name] = i
		}
	}
	for _, unit := range c.Systemd.Units {
		config = addUnit(config, unit, written)
	}
	return append(config, d.sections(c)...), nil
}

func isUnder(dirs map[string]bool, name string) bool {
	for dir := path.Dir(name); len(dir) > 1; dir = path.Dir(dir) {
		if dirs[dir] {
			return true
		}
	}
	return false
}

func modeOr(mode *int, fallback int) int {
	if mode == nil {
		return fallback
	}
	return *mode
}

func linkEntry(link types.Link) Entry {
	e := pathEntry(Link, link.Node, 0)
	e.Mode = ""
	e.Notes = slices.Insert(e.Notes, 0, "to "+value(link.Target))
	if value(link.Hard) {
		e.Notes = append(e.Notes, "hard")
	}
	return e
}

func pathEntry(kind Kind, n types.Node, mode int) Entry {
	e := Entry{
		Kind:  kind,
		Name:  path.Clean(n.Path),
		Mode:  fmt.Sprintf("%04o", mode),
		Owner: account(n.User.Name, n.User.ID) + ":" + account(n.Group.Name, n.Group.ID),
	}
	if value(n.Overwrite) {
		e.Notes = []string{overwriteNote}
	}
	return e
}

func account(name *string, id *int) string {
	if value(id) != 0 {
		return strconv.Itoa(*id)
	}
	return cmp.Or(value(name), "root")
}

func (d *Decoder) file(f types.File) (Entry, error) {
	mode := modeOr(f.Mode, 0o644)
	e := pathEntry(File, f.Node, mode)
	e.private = mode&worldReadable == 0
	if f.Contents.Source == nil {
		e.Notes = append(e.Notes, "keeps what is there")
	}
	var parts []string
	for i, r := range append([]types.Resource{f.Contents}, f.Append...) {
		if isInline(r) {
			text, err := d.unpack(r)
			if err != nil {
				return e, err
			}
			parts = append(parts, text)
		} else if r.Source != nil {
			e.Notes = append(e.Notes, remoteNotes(r, i)...)
		}
	}
	e.Contents = strings.Join(parts, "")
	e.private = e.private && !isPlainConnection(e)
	return e, nil
}

// isPlainConnection reports whether a file is a NetworkManager profile, which has to be
// private whatever it holds, with only such sections as have no secret setting.
func isPlainConnection(e Entry) bool {
	if path.Dir(e.Name) != "/etc/NetworkManager/system-connections" || !strings.Contains(e.Contents, "[connection]") {
		return false
	}
	plain := []string{"[connection]", "[match]", "[ethernet]", "[bond]", "[bond-port]", "[vlan]", "[ipv4]", "[ipv6]"}
	for line := range strings.Lines(e.Contents) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") && !slices.Contains(plain, line) {
			return false
		}
	}
	return true
}

// remoteNotes describes a download: the file's contents if part is 0, or else something appended.
func remoteNotes(r types.Resource, part int) []string {
	notes := []string{"from " + *r.Source}
	if part > 0 {
		notes[0] = fmt.Sprintf("appends part %d %s", part, notes[0])
	}
	if compression := value(r.Compression); compression != "" {
		notes = append(notes, compression)
	}
	if r.Verification.Hash != nil {
		notes = append(notes, *r.Verification.Hash)
	}
	for _, header := range r.HTTPHeaders {
		notes = append(notes, headerNote+header.Name+": "+value(header.Value))
	}
	return notes
}

const (
	headerNote    = "header "
	overwriteNote = "overwrite"
)

// switchNote gives the word for a switch, if the config sets it.
func switchNote(state *bool, on, off string) []string {
	switch {
	case state == nil:
		return nil
	case *state:
		return []string{on}
	}
	return []string{off}
}

// addUnit adds a unit and its drop-ins. Written has the index of each file and link that could be a unit.
func addUnit(config Config, u types.Unit, written map[string]int) Config {
	e := Entry{
		Kind:     Unit,
		Name:     UnitDir + "/" + u.Name,
		Notes:    slices.Concat(switchNote(u.Enabled, "enabled", "disabled"), switchNote(u.Mask, "masked", "unmasked")),
		Contents: value(u.Contents),
	}
	for _, dropIn := range u.Dropins {
		config = append(config, Entry{
			Kind:     DropIn,
			Name:     e.Name + ".d/" + dropIn.Name,
			Contents: value(dropIn.Contents),
		})
	}
	if u.Contents == nil {
		if len(e.Notes) == 0 {
			return config
		}
		// A unit may be written as a plain file or link, and only switched on here.
		if i, ok := written[e.Name]; ok {
			config[i].Notes = append(config[i].Notes, e.Notes...)
			return config
		}
	}
	return append(config, e)
}
