package initrd

import (
	"bufio"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zstd"
)

// The xz and zstd decoders do not say where a stream ended, and fail on what
// follows it, so this file finds the end first.

const bufferSize = 64 << 10

// cursor is a buffered reader that knows how far it has come.
type cursor struct {
	*bufio.Reader
	source *cancellable
}

func newCursor(ctx context.Context, r io.Reader) cursor {
	source := &cancellable{ctx: ctx, r: r}
	return cursor{bufio.NewReaderSize(source, bufferSize), source}
}

func (c cursor) offset() int64 { return c.source.count - int64(c.Buffered()) }

type cancellable struct {
	ctx   context.Context
	r     io.Reader
	count int64
}

func (c *cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := c.r.Read(p)
	c.count += int64(n)
	return n, err
}

// xzStreamSize looks for the stream's footer: four-byte aligned, and made of a
// CRC32, the six bytes that it covers, and "YZ".
func xzStreamSize(in cursor) (int64, error) {
	for {
		footer, err := in.Peek(12)
		if err != nil {
			return 0, err
		}
		if string(footer[10:]) == "YZ" && binary.LittleEndian.Uint32(footer) == crc32.ChecksumIEEE(footer[4:10]) {
			return in.offset() + 12, nil
		}
		if _, err := in.Discard(4); err != nil {
			return 0, err
		}
	}
}

// zstdFrameSize steps from block header to block header (RFC 8878, 3.1.1).
func zstdFrameSize(in cursor) (int64, error) {
	const runLength = 1
	var frame zstd.Header
	head, _ := in.Peek(zstd.HeaderMaxSize)
	if err := frame.Decode(head); err != nil {
		return 0, err
	}
	skip := frame.HeaderSize
	for last := false; !last; {
		if _, err := in.Discard(skip); err != nil {
			return 0, err
		}
		var raw [4]byte
		if _, err := io.ReadFull(in, raw[:3]); err != nil {
			return 0, err
		}
		header := binary.LittleEndian.Uint32(raw[:])
		last = header&1 != 0
		skip = int(header >> 3)
		if header>>1&3 == runLength {
			skip = 1
		}
	}
	if frame.HasCheckSum {
		skip += 4
	}
	_, err := in.Discard(skip)
	return in.offset(), err
}
