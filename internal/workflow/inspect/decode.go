package inspect

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	latest "github.com/coreos/ignition/v2/config/v3_6_experimental"
	"github.com/coreos/ignition/v2/config/v3_6_experimental/types"
)

const (
	// maxSize is the most bytes that a config may take, and that it may unpack to.
	maxSize = 256 << 20
	// maxNesting is the most configs that may stand one inside another.
	maxNesting = 10
)

// Decode reads an Ignition config of any 3.x spec. Configs that it merges or is
// replaced by are expanded if they are inline; nothing is ever downloaded.
func Decode(data []byte) (Config, error) {
	return new(Decoder).Decode(data)
}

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
func IsConfig(data []byte) bool {
	return configPattern.Match(data)
}

var configPattern = regexp.MustCompile(`(?s)\A\x{feff}?\s*\{.*"ignition"\s*:`)

// Decoder decodes the configs of a fleet, and unpacks once what they have in common.
// It is not safe for concurrent use.
type Decoder struct {
	unpacker
	sectionCache map[sectionKey]Entry
}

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
	slices.SortFunc(config, func(a, b Entry) int { return compareNames(a.Name, b.Name) })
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
	references := config.Ignition.Config
	if isInline(references.Replace) {
		return d.expandChild("ignition.config.replace", references.Replace, depth)
	}
	config.Ignition.Config.Merge = slices.DeleteFunc(slices.Clone(references.Merge), isInline)
	for i, r := range references.Merge {
		if !isInline(r) {
			continue
		}
		child, err := d.expandChild(fmt.Sprintf("ignition.config.merge[%d]", i), r, depth)
		if err != nil {
			return config, err
		}
		version := config.Ignition.Version
		config = latest.Merge(config, child)
		config.Ignition.Version = version
	}
	return config, nil
}

// expandChild expands the inline config that one at the given depth has under key.
func (d *Decoder) expandChild(key string, r types.Resource, depth int) (types.Config, error) {
	text, err := d.unpack(r)
	if err != nil {
		return types.Config{}, fmt.Errorf("%s: %w", key, err)
	}
	child, err := d.expand([]byte(text), depth+1)
	if err != nil && depth == 0 {
		return child, fmt.Errorf("%s: %w", key, err)
	}
	return child, err
}

// value returns what an optional field holds, or the zero value.
func value[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}
