// Package payload puts file contents into Ignition's data URLs, and gets them out again.
package payload

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/vincent-petithory/dataurl"
)

const (
	base64Mark = ";base64,"
	// shortestGzip is the size of a gzip header and trailer around nothing.
	shortestGzip = 18
	maxDecoded   = 1 << 30
)

// A compressor costs more to set up than a small file costs to compress.
var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestCompression)
	return w
}}

// Encode chooses the shortest of escaped text, base64 and gzip, exactly as Butane does.
func Encode(contents []byte) types.Resource {
	shortest := min(escapedLength(contents), encodedLength(len(contents)))
	gzipWins := func(size int) bool { return encodedLength(size)+len("gzip") < shortest }
	if gzipWins(shortestGzip) {
		if packed := compress(contents); gzipWins(len(packed)) {
			return inBase64(packed, "gzip")
		}
	}
	return uncompressed(contents)
}

// EncodeQuickly is Encode, but does not try gzip where it would save a few bytes at best: on a key or
// certificate, or on a few lines that do not repeat themselves. Those are most of what differs between nodes.
func EncodeQuickly(contents []byte) types.Resource {
	const fewLines, onePEMBlock = 192, 1024
	isPEM := bytes.HasPrefix(contents, []byte("-----BEGIN "))
	if isPEM && len(contents) < onePEMBlock || len(contents) < fewLines && !repeatsItself(contents) {
		return uncompressed(contents)
	}
	return Encode(contents)
}

func repeatsItself(text []byte) bool {
	const phrase = 12
	for ; len(text) > phrase; text = text[1:] {
		if bytes.Contains(text[1:], text[:phrase]) {
			return true
		}
	}
	return false
}

func uncompressed(contents []byte) types.Resource {
	length := escapedLength(contents)
	if encodedLength(len(contents)) < length {
		return inBase64(contents, "")
	}
	url := append(make([]byte, 0, len("data:")+length), "data:,"...)
	for _, b := range contents {
		url = append(url, escapes[b]...)
	}
	return types.Resource{Source: new(string(url)), Compression: new("")}
}

func escapedLength(contents []byte) int {
	length := len(",")
	for _, b := range contents {
		length += len(escapes[b])
	}
	return length
}

func inBase64(data []byte, compression string) types.Resource {
	url := "data:" + base64Mark + base64.StdEncoding.EncodeToString(data)
	return types.Resource{Source: &url, Compression: &compression}
}

// escapes holds each byte as a data URL spells it, so that only the form that wins is ever written.
var escapes = func() (table [256]string) {
	for b := range table {
		table[b] = dataurl.Escape([]byte{byte(b)})
	}
	return table
}()

func encodedLength(size int) int { return len(base64Mark) + base64.StdEncoding.EncodedLen(size) }

func compress(contents []byte) []byte {
	var packed bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	// Writing to memory cannot fail.
	_, _ = w.Write(contents)
	_ = w.Close()
	return packed.Bytes()
}

// Compress gives a resource that is inline and uncompressed the encoding that Butane would have chosen.
// Butane sets up a new compressor for each, which costs more than all else that it does for a small snippet.
func Compress(r *types.Resource) {
	if r.Source == nil || IsRemote(*r) || r.Compression == nil || *r.Compression != "" {
		return
	}
	if contents, err := Decode(*r); err == nil {
		encoded := Encode(contents)
		r.Source, r.Compression = encoded.Source, encoded.Compression
	}
}

// IsRemote reports whether Ignition would have to download a resource.
func IsRemote(r types.Resource) bool {
	return r.Source != nil && !strings.HasPrefix(*r.Source, "data:")
}

// Decode returns what Ignition would write. It is empty for a resource that is remote or absent.
func Decode(r types.Resource) ([]byte, error) {
	if r.Source == nil || IsRemote(r) {
		return nil, nil
	}
	url, err := dataurl.DecodeString(*r.Source)
	if err != nil {
		return nil, err
	}
	if r.Compression == nil || *r.Compression == "" {
		return url.Data, nil
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(url.Data))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(unpacked, maxDecoded+1))
	if len(data) > maxDecoded {
		return nil, fmt.Errorf("it unpacks to more than %d GiB", maxDecoded>>30)
	}
	return data, err
}
