package payload

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/klauspost/compress/flate"
)

// Ending is a long text with which many files end, each after a short start of its own. It is compressed only once.
type Ending struct{ text, deflated []byte }

// level is the last that pays: 7 saves a record 6 more bytes, in half as much time again.
const level = 6

// This compressor is quicker than Butane's, and an ending need not match what Butane would write.
var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, level)
	return w
}}

// NewEnding compresses a text.
func NewEnding(text []byte) *Ending {
	var deflated bytes.Buffer
	w := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	w.Reset(&deflated)
	// Writing to memory cannot fail.
	_, _ = w.Write(text)
	_ = w.Close()
	return &Ending{text: text, deflated: deflated.Bytes()}
}

// gzipHeader says no more than that a deflate stream follows. Source: RFC 1952.
var gzipHeader = []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff}

// After encodes start and the ending as one gzip stream. A deflate stream is a series of blocks, and
// those of the ending refer to nothing before them. So start can go in front, in stored blocks (RFC 1951).
func (e *Ending) After(start []byte) types.Resource {
	stream := slices.Clone(gzipHeader)
	for block := range slices.Chunk(start, math.MaxUint16) {
		const storedAndNotLast = 0
		stream = append(stream, storedAndNotLast)
		stream = binary.LittleEndian.AppendUint16(stream, uint16(len(block)))
		stream = binary.LittleEndian.AppendUint16(stream, ^uint16(len(block)))
		stream = append(stream, block...)
	}
	stream = append(stream, e.deflated...)

	checksum := crc32.Update(crc32.ChecksumIEEE(start), crc32.IEEETable, e.text)
	stream = binary.LittleEndian.AppendUint32(stream, checksum)
	stream = binary.LittleEndian.AppendUint32(stream, uint32(len(start)+len(e.text)))
	return inBase64(stream, "gzip")
}
