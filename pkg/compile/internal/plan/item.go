package plan

import (
	"io/fs"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// Kind is what an item is to Ignition.
type Kind uint8

// The kinds of item.
const (
	File Kind = iota
	Directory
	Link
	Unit
	DropIn
	SSHKeys
	SystemUser
	SystemGroup
	KernelArguments
)

// KernelArgumentsName stands where other items have their path.
const KernelArgumentsName = "kernelArguments"

// Piece is all of an item that reaches the node. Equal pieces are translated once.
type Piece struct {
	Kind Kind
	// Path is absolute, for units and drop-ins too. Accounts have user:NAME or group:NAME.
	Path string
	// Contents is also a link's target, a user's description, or keys or arguments one a line.
	// It is empty for a unit that the system ships.
	Contents        string
	Mode            fs.FileMode
	User, Group     string
	Enabled, Masked bool
}

// Item is a piece, its explanation, and what a change to it takes.
type Item struct {
	Piece
	Why string
	// Settings are keys of the cluster file, such as flannel.backend or ip.
	Settings []string
	Effect   record.Effect
}

// The effects, as concerns name them.
const (
	API     = record.API
	Live    = record.Live
	Restart = record.Restart
	Reboot  = record.Reboot
	Reimage = record.Reimage
)

func (p *Plan) add(piece Piece) *Item {
	// A node has dozens of items, so they are allocated a few dozen at a time.
	if len(p.spare) == 0 {
		p.spare = make([]Item, usualItems)
	}
	item := &p.spare[0]
	p.spare = p.spare[1:]
	item.Piece = piece
	p.Items = append(p.Items, item)
	return item
}

// File adds a world-readable file, which replaces any that the system ships.
func (p *Plan) File(path, contents string) *Item {
	return p.add(Piece{Kind: File, Path: path, Contents: contents, Mode: 0o644})
}

// Private adds a file that only root reads. Whatever is secret must not be world-readable,
// since that is what keeps it out of show and diff.
func (p *Plan) Private(path, contents string) *Item { return p.File(path, contents).WithMode(0o600) }

// Script adds a program to the system's writable bin directory.
func (p *Plan) Script(name, contents string) *Item {
	return p.File(p.OS.BinDir+"/"+name, contents).WithMode(0o755)
}

// Directory adds a directory, and keeps the contents of one that exists.
func (p *Plan) Directory(path string) *Item {
	return p.add(Piece{Kind: Directory, Path: path, Mode: 0o755})
}

// Link adds a symbolic link.
func (p *Plan) Link(path, target string) *Item {
	return p.add(Piece{Kind: Link, Path: path, Contents: target})
}

// Unit adds a unit. With no contents it stands for a shipped one, to enable or mask.
func (p *Plan) Unit(name, contents string) *Item {
	return p.add(Piece{Kind: Unit, Path: entry.UnitDir + name, Contents: contents})
}

// DropIn adds a drop-in to a unit.
func (p *Plan) DropIn(unit, name, contents string) *Item {
	return p.add(Piece{Kind: DropIn, Path: entry.DropInPath(unit, name), Contents: contents})
}

// Want starts a shipped unit at boot. Enabling misses those in Flatcar's system extensions, which are not merged
// when presets are applied, and the first boot of Fedora CoreOS deletes a link. A drop-in holds on both.
func (p *Plan) Want(unit string) *Item {
	return p.DropIn("multi-user.target", "parbake-"+unit+".conf", "[Unit]\nWants="+unit+"\n")
}

// SSHKeys lets the holders of one or more keys log in as a user.
func (p *Plan) SSHKeys(user string, keys []string) *Item {
	return p.add(Piece{Kind: SSHKeys, Path: "user:" + user, User: user, Contents: strings.Join(keys, "\n")})
}

// SystemUser adds an account that owns files, and that nobody logs in to.
func (p *Plan) SystemUser(name, group, description string) *Item {
	return p.add(Piece{Kind: SystemUser, Path: "user:" + name, User: name, Group: group, Contents: description})
}

// SystemGroup adds a group.
func (p *Plan) SystemGroup(name string) *Item {
	return p.add(Piece{Kind: SystemGroup, Path: "group:" + name, Group: name})
}

// KernelArguments adds one or more arguments to the boot loader.
func (p *Plan) KernelArguments(arguments []string) *Item {
	return p.add(Piece{Kind: KernelArguments, Path: KernelArgumentsName, Contents: strings.Join(arguments, "\n")})
}

// Because gives the reason for an item, as a sentence, and the settings that shaped it.
func (i *Item) Because(why string, settings ...string) *Item {
	i.Why = why
	i.Settings = settings
	return i
}

// OnChange says the least that it takes to bring a change of the item's path to a running node.
func (i *Item) OnChange(effect record.Effect) *Item {
	i.Effect = effect
	return i
}

// WithMode sets the permissions of a file or directory.
func (i *Item) WithMode(mode fs.FileMode) *Item {
	i.Mode = mode
	return i
}

// PrivateIf keeps a file from all but root if it holds a secret.
func (i *Item) PrivateIf(secret bool) *Item {
	if secret {
		i.Mode = 0o600
	}
	return i
}

// IsPrivate reports whether the item is a file that not everyone may read.
func (i *Item) IsPrivate() bool { return i.Kind == File && i.Mode&0o004 == 0 }

// OwnedBy sets the owner of a file or directory. An empty name means root.
func (i *Item) OwnedBy(user, group string) *Item {
	i.User = user
	i.Group = group
	return i
}

// Enable has a unit's [Install] section applied on first boot.
func (i *Item) Enable() *Item {
	i.Enabled = true
	return i
}

// Mask keeps a unit from ever starting.
func (i *Item) Mask() *Item {
	i.Masked = true
	return i
}
