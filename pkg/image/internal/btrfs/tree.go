// Package btrfs changes files in a small btrfs file system without mounting it.
//
// btrfs has no offline editor, so btrfs-progs unpack the files and make the file
// system again. They cannot keep owners unless they run as root, so this package
// reads the trees itself and copies each inode's owner, mode and times across.
//
// Offsets are those of the kernel's include/uapi/linux/btrfs_tree.h.
package btrfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// ErrNotBtrfs is returned by Open for any other contents.
var ErrNotBtrfs = errors.New("not a btrfs file system")

var (
	errDamaged = errors.New("the btrfs file system is damaged")
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

const (
	superOffset = 64 << 10
	superSize   = 4096
	csumSize    = 32
	headerSize  = 101
	keySize     = 17
	maxLevel    = 7

	inodeItem = 1
	xattrItem = 24
	dirIndex  = 96
	rootItem  = 132
	chunkItem = 228

	fsTreeID    = 5
	firstFreeID = 256 // also the inode of the root folder
)

// FS is the superblock and the list of files of a file system.
type FS struct {
	// Dirty is true if the file system was not unmounted: its log holds changes
	// that btrfs restore does not see.
	Dirty bool

	dev                  *io.SectionReader
	uuid                 []byte
	label                string
	size                 uint64
	sectorSize, nodeSize uint32
	incompat, compatRO   uint64
	chunks               []chunk
	files                map[string]*inode // by path; "." is the root
}

// chunk maps logical addresses to the first copy on the device.
type chunk struct{ logical, length, physical uint64 }

// item is one entry of a leaf.
type item struct {
	id, offset uint64
	kind       byte
	data       []byte
	leaf       *block
}

// block is a tree block as it stands on the device.
type block struct {
	at   int64
	data []byte
}

// Open reads the file system in dev.
func Open(dev *io.SectionReader) (*FS, error) {
	super := make([]byte, superSize)
	if _, err := dev.ReadAt(super, superOffset); err != nil || string(super[0x40:0x48]) != "_BHRfS_M" {
		return nil, ErrNotBtrfs
	}
	label, _, _ := bytes.Cut(super[0x12b:0x22b], []byte{0})
	f := &FS{
		Dirty:      le.Uint64(super[0x60:]) != 0,
		dev:        dev,
		uuid:       super[0x20:0x30],
		label:      string(label),
		size:       le.Uint64(super[0x70:]),
		sectorSize: le.Uint32(super[0x90:]),
		nodeSize:   le.Uint32(super[0x94:]),
		compatRO:   le.Uint64(super[0xb4:]),
		incompat:   le.Uint64(super[0xbc:]),
	}
	arraySize := le.Uint32(super[0xa0:])
	switch {
	case le.Uint16(super[0xc4:]) != 0:
		return nil, errors.New("the btrfs file system uses a checksum other than crc32c")
	case !intact(super) || f.nodeSize < 4096 || f.nodeSize > 64<<10 || arraySize > 2048:
		return nil, fmt.Errorf("%w: bad superblock", errDamaged)
	case f.size > uint64(dev.Size()):
		return nil, errors.New("the btrfs file system is larger than its partition")
	}

	// The superblock maps the chunk tree, which maps all the rest.
	for array := super[0x32b:][:arraySize]; len(array) > keySize; {
		n, err := f.addChunk(le.Uint64(array[9:]), array[keySize:])
		if err != nil {
			return nil, err
		}
		array = array[keySize+n:]
	}
	chunks, err := f.readTree(le.Uint64(super[0x58:]))
	if err != nil {
		return nil, err
	}
	for _, it := range chunks {
		if it.kind == chunkItem {
			if _, err := f.addChunk(it.offset, it.data); err != nil {
				return nil, err
			}
		}
	}
	return f, f.readFiles(le.Uint64(super[0x50:]))
}

// addChunk records the chunk item at the start of data and returns its length.
func (f *FS) addChunk(logical uint64, data []byte) (int, error) {
	const fixed, perStripe = 48, 32
	if len(data) >= fixed+perStripe {
		if n := fixed + perStripe*int(le.Uint16(data[44:])); n <= len(data) {
			f.chunks = append(f.chunks, chunk{logical, le.Uint64(data), le.Uint64(data[fixed+8:])})
			return n, nil
		}
	}
	return 0, fmt.Errorf("%w: bad chunk", errDamaged)
}

func (f *FS) readBlock(logical uint64) (*block, error) {
	for _, c := range f.chunks {
		if logical >= c.logical && logical-c.logical < c.length {
			b := &block{at: int64(c.physical + logical - c.logical), data: make([]byte, f.nodeSize)}
			if _, err := f.dev.ReadAt(b.data, b.at); err == nil && intact(b.data) {
				return b, nil
			}
		}
	}
	return nil, fmt.Errorf("%w: bad tree block %d", errDamaged, logical)
}

// readTree returns the items of a tree in key order.
func (f *FS) readTree(root uint64) ([]item, error) {
	const pointerSize, itemSize = keySize + 16, keySize + 8
	var items []item
	seen := map[uint64]bool{}
	var descend func(logical uint64, depth int) error
	descend = func(logical uint64, depth int) error {
		b, err := f.readBlock(logical)
		if err != nil {
			return err
		}
		count := int(le.Uint32(b.data[96:]))
		isLeaf := b.data[100] == 0
		body := b.data[headerSize:]
		stride := pointerSize
		if isLeaf {
			stride = itemSize
		}
		if seen[logical] || depth > maxLevel || count > len(body)/stride {
			return fmt.Errorf("%w: bad tree block %d", errDamaged, logical)
		}
		seen[logical] = true
		for i := range count {
			entry := body[i*stride:]
			if !isLeaf {
				if err := descend(le.Uint64(entry[keySize:]), depth+1); err != nil {
					return err
				}
				continue
			}
			start := int(le.Uint32(entry[keySize:]))
			size := int(le.Uint32(entry[keySize+4:]))
			if start+size > len(body) {
				return fmt.Errorf("%w: bad item in tree block %d", errDamaged, logical)
			}
			items = append(items, item{
				id:     le.Uint64(entry),
				kind:   entry[8],
				offset: le.Uint64(entry[9:]),
				data:   body[start : start+size],
				leaf:   b,
			})
		}
		return nil
	}
	err := descend(root, 0)
	return items, err
}

func checksum(block []byte) uint32 { return crc32.Checksum(block[csumSize:], castagnoli) }

func intact(block []byte) bool { return le.Uint32(block) == checksum(block) }
