package inspect

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	latest "github.com/coreos/ignition/v2/config/v3_6_experimental"
	"github.com/coreos/ignition/v2/config/v3_6_experimental/types"
	"github.com/vincent-petithory/dataurl"
)

const (
	// maxSize is the most bytes that a config may take, and that it may unpack to.
	maxSize = 256 << 20
	// maxNesting is the most configs that may stand one inside another.
	maxNesting = 10
	// memoSize bounds what a Decoder remembers.
	memoSize = 8 << 20
)

// Decode reads an Ignition config of any 3.x spec. Configs that it merges or is
// replaced by are expanded if they are inline; nothing is ever downloaded.
func Decode(data []byte) (Config, error) { return new(Decoder).Decode(data) }

// ReadFile reads a file or a pipe that is at most as large as a config may be.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxSize>>20)
	}
	return data, err
}

// IsConfig tells an Ignition config from a cluster file, which may be JSON too.
func IsConfig(data []byte) bool { return configPattern.Match(data) }

var configPattern = regexp.MustCompile(`(?s)\A\x{feff}?\s*\{.*"ignition"\s*:`)

// Decoder decodes the configs of a fleet, and unpacks once what they have in common.
// It is not safe for concurrent use.
type Decoder struct {
	memo     map[inline]string
	memoized int
	budget   int
}

type inline struct{ source, compression string }

// Decode is like the function of that name.
func (d *Decoder) Decode(data []byte) (Config, error) {
	d.budget = maxSize
	parsed, err := d.expand(data, 0)
	if err != nil {
		return nil, err
	}
	config, err := d.entries(parsed)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(config, func(a, b Entry) int { return compareNames(a.Name, b.Name) })
	for i := 1; i < len(config); i++ {
		if config[i].Name == config[i-1].Name {
			return nil, fmt.Errorf("%q is defined twice, which Ignition refuses", config[i].Name)
		}
	}
	return config, nil
}

// expand parses a config and folds in its inline children by Ignition's own rules.
func (d *Decoder) expand(data []byte, depth int) (types.Config, error) {
	if depth > maxNesting {
		return types.Config{}, fmt.Errorf("configs are nested more than %d deep", maxNesting)
	}
	config, err := parse(data)
	if err != nil {
		return config, err
	}
	child := func(key string, r types.Resource) (types.Config, error) {
		text, err := d.unpack(r)
		if err != nil {
			return types.Config{}, fmt.Errorf("%s: %w", key, err)
		}
		expanded, err := d.expand([]byte(text), depth+1)
		if err != nil && depth == 0 {
			err = fmt.Errorf("%s: %w", key, err)
		}
		return expanded, err
	}
	references := config.Ignition.Config
	if isInline(references.Replace) {
		return child("ignition.config.replace", references.Replace)
	}
	config.Ignition.Config.Merge = slices.DeleteFunc(slices.Clone(references.Merge), isInline)
	for i, r := range references.Merge {
		if !isInline(r) {
			continue
		}
		over, err := child("ignition.config.merge["+strconv.Itoa(i)+"]", r)
		if err != nil {
			return config, err
		}
		version := config.Ignition.Version
		config = latest.Merge(config, over)
		config.Ignition.Version = version
	}
	return config, nil
}

var specPattern = regexp.MustCompile(`^3\.(\d{1,4})\.\d+(-experimental)?$`)

// parse relies on each 3.x spec being a subset of the next. It does not validate:
// a config that Ignition would refuse is just the one that somebody needs to read.
func parse(data []byte) (types.Config, error) {
	var config types.Config
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	err := json.Unmarshal(data, &config)
	if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
		// The message of the error would quote the input, which may be a key.
		return config, fmt.Errorf("not an Ignition config: the JSON breaks off at line %d", 1+bytes.Count(data[:syntax.Offset], []byte("\n")))
	}
	version := config.Ignition.Version
	spec := specPattern.FindStringSubmatch(version)
	switch mistyped := new(json.UnmarshalTypeError); {
	case version == "":
		return config, errors.New("not an Ignition config: it has no ignition.version")
	case spec == nil:
		return config, fmt.Errorf("the config has Ignition spec %q, and only 3.x can be read", version)
	case errors.As(err, &mistyped):
		return config, fmt.Errorf("line %d: %s cannot be a JSON %s", 1+bytes.Count(data[:mistyped.Offset], []byte("\n")), mistyped.Field, mistyped.Value)
	case err != nil:
		return config, err
	}
	if minor, _ := strconv.ParseInt(spec[1], 10, 64); minor > types.MaxVersion.Minor {
		strict := json.NewDecoder(bytes.NewReader(data))
		strict.DisallowUnknownFields()
		if err := strict.Decode(new(types.Config)); err != nil {
			return config, fmt.Errorf("spec %s is newer than this parbake, which would overlook a part of the config (%w); upgrade parbake", version, err)
		}
	}
	return config, nil
}

func isInline(r types.Resource) bool { return strings.HasPrefix(value(r.Source), "data:") }

// unpack returns the bytes of a data URL.
func (d *Decoder) unpack(r types.Resource) (string, error) {
	key := inline{value(r.Source), value(r.Compression)}
	text, known := d.memo[key]
	if !known {
		data, err := key.read(d.budget + 1)
		if err != nil {
			return "", err
		}
		text = string(data)
		if d.memo == nil || d.memoized > memoSize {
			d.memo, d.memoized = map[inline]string{}, 0
		}
	}
	if d.budget -= len(text); d.budget < 0 {
		return "", fmt.Errorf("the config unpacks to more than the limit of %d MiB", maxSize>>20)
	}
	if !known {
		d.memo[key] = text
		d.memoized += len(key.source) + len(text)
	}
	return text, nil
}

func (i inline) read(limit int) ([]byte, error) {
	url, err := dataurl.DecodeString(i.source)
	switch {
	case err != nil:
		return nil, errors.New("the data URL is damaged")
	case i.compression == "":
		return url.Data, nil
	case i.compression != "gzip":
		return nil, fmt.Errorf("unknown compression %q", i.compression)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(url.Data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(unzipped, int64(limit)))
}

func value[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}
