// Package inline reads what an Ignition config holds in data URLs.
package inline

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/klauspost/compress/gzip"
	"github.com/vincent-petithory/dataurl"
)

// IsRemote reports whether Ignition downloads the resource.
func IsRemote(r types.Resource) bool {
	return r.Source != nil && *r.Source != "" && !strings.HasPrefix(*r.Source, "data:")
}

// Read returns the bytes of a resource that is not remote.
func Read(r types.Resource) ([]byte, error) {
	if r.Source == nil || *r.Source == "" {
		return nil, nil
	}
	url, err := dataurl.DecodeString(*r.Source)
	if err != nil {
		return nil, errors.New("the data URL is damaged") // the error would quote it
	}
	if r.Compression == nil || *r.Compression == "" {
		return url.Data, nil
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(url.Data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}

// Merge folds in the configs of ignition.config.merge, as Ignition does.
// Those that are remote, or that spec 3.4 cannot hold, stay in that list.
func Merge(config types.Config) types.Config {
	children := config.Ignition.Config.Merge
	config.Ignition.Config.Merge = nil
	for _, reference := range children {
		if child, ok := readConfig(reference); ok {
			config = v3_4.Merge(config, Merge(child))
		} else {
			config.Ignition.Config.Merge = append(config.Ignition.Config.Merge, reference)
		}
	}
	return config
}

func readConfig(r types.Resource) (types.Config, bool) {
	text, err := Read(r)
	if err != nil {
		return types.Config{}, false
	}
	config, _, err := v3_4.ParseCompatibleVersion(text)
	return config, err == nil && config.Ignition.Config.Replace.Source == nil
}
