// Package plan is what a concern writes to: the files and units of one node, each
// with the reason for it and the settings that shaped it.
package plan

import (
	"io/fs"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/cluster"
)

// UnitDir is where Ignition writes units and their drop-ins.
const UnitDir = "/etc/systemd/system/"

// Concern adds one part of a node, such as its resolver, to a plan. It reads
// nothing but the plan's inputs, and does nothing on a node that it is not for.
type Concern func(*Plan)

// Plan is one node's config before it is translated.
type Plan struct {
	Cluster *cluster.Cluster
	Node    *cluster.Node
	OS      *platform.Facts
	Keys    Keys
	Values  *cluster.Values
	Fleet   *Fleet

	Items []*Item
	// SSHKeys may log in as core.
	SSHKeys []string
	// KubeAccount asks for Kubespray's user kube and group kube-cert.
	KubeAccount     bool
	KernelArguments []string
	// BootLine is set for a system that runs from memory, where Ignition stops at any change of kernel arguments.
	BootLine *BootLine
	// HoldsAuthorityKey is set by a concern that hands the node control of the cluster.
	HoldsAuthorityKey bool
}

// BootLine is what the cluster file adds to the boot loader's line, and the setting that holds it.
type BootLine struct {
	Setting   string
	Arguments []string
}

// Kind is what an item is to Ignition.
type Kind uint8

// The kinds of item.
const (
	File Kind = iota
	Directory
	Link
	Unit
	DropIn
)

// Piece is all of an item that reaches the node. Equal pieces are translated once.
type Piece struct {
	Kind Kind
	// Path is absolute, for units and drop-ins too.
	Path string
	// Contents is a link's target, and is empty for a unit that the system ships.
	Contents        string
	Mode            fs.FileMode
	User, Group     string
	Enabled, Masked bool
}

// Item is a piece and its explanation.
type Item struct {
	Piece
	Why string
	// Settings are keys of the cluster file, such as flannel.backend or ip.
	Settings []string
}

func (p *Plan) add(piece Piece) *Item {
	item := &Item{Piece: piece}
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
	return p.add(Piece{Kind: Unit, Path: UnitDir + name, Contents: contents})
}

// DropIn adds a drop-in to a unit.
func (p *Plan) DropIn(unit, name, contents string) *Item {
	return p.add(Piece{Kind: DropIn, Path: UnitDir + unit + ".d/" + name, Contents: contents})
}

// Want starts a shipped unit at boot. Enabling misses those in Flatcar's system extensions, which are not merged
// when presets are applied, and the first boot of Fedora CoreOS deletes a link. A drop-in holds on both.
func (p *Plan) Want(unit string) *Item {
	return p.DropIn("multi-user.target", "parbake-"+unit+".conf", "[Unit]\nWants="+unit+"\n")
}

// Because gives the reason for an item, as a sentence, and the settings that shaped it.
func (i *Item) Because(why string, settings ...string) *Item {
	i.Why, i.Settings = why, settings
	return i
}

// WithMode sets the permissions of a file or directory.
func (i *Item) WithMode(mode fs.FileMode) *Item { i.Mode = mode; return i }

// OwnedBy sets the owner of a file or directory. An empty name means root.
func (i *Item) OwnedBy(user, group string) *Item { i.User, i.Group = user, group; return i }

// Enable has a unit's [Install] section applied on first boot.
func (i *Item) Enable() *Item { i.Enabled = true; return i }

// Mask keeps a unit from ever starting.
func (i *Item) Mask() *Item { i.Masked = true; return i }
