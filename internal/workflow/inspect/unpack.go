package inspect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_6_experimental/types"
	"github.com/klauspost/compress/gzip"
	"github.com/vincent-petithory/dataurl"
)

// maxCacheSize bounds the bytes that an unpacker remembers.
const maxCacheSize = 8 << 20

// An unpacker reads data URLs, and remembers those that it has seen.
type unpacker struct {
	cache     map[inline]string
	cacheSize int
	// budget is how many more bytes the present config may unpack to.
	budget int
	// unzipper is kept because a new one allocates far more than most files hold.
	unzipper gzip.Reader
}

type inline struct{ source, compression string }

func isInline(r types.Resource) bool {
	return strings.HasPrefix(value(r.Source), "data:")
}

// unpack returns the bytes of a data URL.
func (u *unpacker) unpack(r types.Resource) (string, error) {
	key := inline{source: value(r.Source), compression: value(r.Compression)}
	text, known := u.cache[key]
	if !known {
		data, err := u.read(key)
		if err != nil {
			return "", err
		}
		text = string(data)
	}
	u.budget -= len(text)
	if u.budget < 0 {
		return "", fmt.Errorf("the config unpacks to more than the limit of %d MiB", maxSize>>20)
	}
	if !known {
		u.remember(key, text)
	}
	return text, nil
}

func (u *unpacker) remember(key inline, text string) {
	if u.cache == nil || u.cacheSize > maxCacheSize {
		u.cache = map[inline]string{}
		u.cacheSize = 0
	}
	u.cache[key] = text
	u.cacheSize += len(key.source) + len(text)
}

// read unzips no further than one byte past the budget.
func (u *unpacker) read(i inline) ([]byte, error) {
	url, err := dataurl.DecodeString(i.source)
	switch {
	case err != nil:
		return nil, errors.New("the data URL is damaged")
	case i.compression == "":
		return url.Data, nil
	case i.compression != "gzip":
		return nil, fmt.Errorf("unknown compression %q", i.compression)
	}
	if err := u.unzipper.Reset(bytes.NewReader(url.Data)); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(&u.unzipper, int64(u.budget)+1))
}
