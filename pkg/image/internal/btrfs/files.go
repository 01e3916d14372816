package btrfs

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

const (
	typeMask    = 0o170000
	typeDir     = 0o040000
	typeRegular = 0o100000
	typeSymlink = 0o120000
)

// inode is an inode item. Its setters change the leaf that holds it.
type inode struct {
	item
	xattrs   map[string][]byte
	children []child
}

type child struct {
	name string
	id   uint64
}

const inodeSize = 160

func (n *inode) size() uint64     { return le.Uint64(n.data[16:]) }
func (n *inode) fileType() uint32 { return le.Uint32(n.data[52:]) & typeMask }

// setOwnership sets the owner, group and mode.
func (n *inode) setOwnership(uid, gid, mode uint32) {
	le.PutUint32(n.data[44:], uid)
	le.PutUint32(n.data[48:], gid)
	le.PutUint32(n.data[52:], mode)
}

// copyAttributes takes over the owner, group, mode, times and those flags of
// chattr that do not depend on how the data was written.
func (n *inode) copyAttributes(from *inode) {
	const portableFlags = 0xfe0 // sync, immutable, append, nodump, noatime, dirsync, compress
	copy(n.data[44:56], from.data[44:56])
	le.PutUint64(n.data[64:], le.Uint64(n.data[64:])|le.Uint64(from.data[64:])&portableFlags)
	copy(n.data[112:inodeSize], from.data[112:inodeSize])
}

// Has reports whether there is a file or folder at a path such as "base/base.ign".
func (f *FS) Has(name string) bool { return f.files[name] != nil }

// readFiles finds the top-level file tree in the tree of roots and lists it.
func (f *FS) readFiles(rootTree uint64) error {
	roots, err := f.readTree(rootTree)
	if err != nil {
		return err
	}
	var fileTree uint64
	for _, it := range roots {
		switch {
		case it.kind != rootItem || len(it.data) < 184:
		case it.id == fsTreeID:
			fileTree = le.Uint64(it.data[176:])
		case int64(it.id) >= firstFreeID:
			return errors.New("the btrfs file system has subvolumes, which could not be kept")
		}
	}
	items, err := f.readTree(fileTree)
	if err != nil {
		return err
	}
	inodes := map[uint64]*inode{}
	for _, it := range items {
		n := inodes[it.id]
		switch {
		case it.kind == inodeItem && len(it.data) >= inodeSize:
			inodes[it.id] = &inode{item: it, xattrs: map[string][]byte{}}
		case n != nil && (it.kind == dirIndex || it.kind == xattrItem):
			if err := n.addEntries(it); err != nil {
				return err
			}
		}
	}
	f.files = map[string]*inode{}
	return f.list(".", firstFreeID, inodes)
}

// addEntries reads folder entries or extended attributes, which share a format.
func (n *inode) addEntries(it item) error {
	const fixed = 30
	for data := it.data; len(data) >= fixed; {
		nameEnd := fixed + int(le.Uint16(data[27:]))
		end := nameEnd + int(le.Uint16(data[25:]))
		if end > len(data) {
			return fmt.Errorf("%w: bad entry in inode %d", errDamaged, it.id)
		}
		if name := string(data[fixed:nameEnd]); it.kind == xattrItem {
			n.xattrs[name] = data[nameEnd:end]
		} else {
			n.children = append(n.children, child{name, le.Uint64(data)})
		}
		data = data[end:]
	}
	return nil
}

func (f *FS) list(name string, id uint64, inodes map[uint64]*inode) error {
	n := inodes[id]
	if n == nil || f.Has(name) {
		return fmt.Errorf("%w: bad entry %q", errDamaged, name)
	}
	f.files[name] = n
	if n.fileType() != typeDir {
		return nil
	}
	delete(inodes, id) // a folder has one parent, so a second visit is a loop
	for _, c := range n.children {
		if c.name == ".." || strings.Contains(c.name, "/") {
			return fmt.Errorf("%w: bad name %q", errDamaged, c.name)
		}
		if err := f.list(path.Join(name, c.name), c.id, inodes); err != nil {
			return err
		}
	}
	return nil
}
