package userdata

import (
	"cmp"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"
)

// Form is how user-data carries its config.
type Form string

// The forms, in the order in which they are tried.
const (
	Plain      Form = "plain"
	Compressed Form = "compressed"
	Pointer    Form = "pointer"
)

// Fit returns the first form of config that the platform accepts. A pointer is
// possible only with a location, a URL at which the caller must publish config.
func (p Platform) Fit(config []byte, location string) ([]byte, Form, error) {
	data := p.encode(config)
	if p.accepts(data) {
		return data, Plain, nil
	}
	expanded, err := expand(config)
	if err != nil {
		return nil, "", err
	}
	for _, candidate := range [][]byte{config, expanded} {
		// Ignition does not unpack user-data, but it does unpack a config that
		// user-data is replaced by.
		if !p.gzipBase64 {
			candidate = replaceWith(map[string]any{
				"compression": "gzip",
				"source":      "data:;base64," + base64.StdEncoding.EncodeToString(compress(candidate)),
			})
		}
		candidate = p.encode(candidate)
		if len(candidate) < len(data) {
			data = candidate
		}
	}
	if p.accepts(data) {
		return data, Compressed, nil
	}
	if location == "" {
		return nil, "", fmt.Errorf("the config takes %d bytes compressed, and %s accepts %d; "+
			"its largest files are %s; "+
			"trim them, or publish the config and pass --url",
			len(data), p.Name, p.Limit, largest(config))
	}
	data = p.encode(replaceWith(map[string]any{
		"source":       location,
		"verification": map[string]string{"hash": fmt.Sprintf("sha512-%x", sha512.Sum512(config))},
	}))
	if !p.accepts(data) {
		return nil, "", fmt.Errorf("even a pointer to the URL takes %d bytes, and %s accepts %d",
			len(data), p.Name, p.Limit)
	}
	return data, Pointer, nil
}

// ParseURL reads the URL of a folder from which Ignition can fetch configs.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || !slices.Contains([]string{"https", "http", "s3", "gs", "tftp"}, u.Scheme) {
		return nil, errors.New("it must start with https://, http://, s3://, gs:// or tftp://")
	}
	return u, nil
}

func replaceWith(resource map[string]any) []byte {
	return marshal(map[string]any{"ignition": map[string]any{
		"version": types.MaxVersion.String(),
		"config":  map[string]any{"replace": resource},
	}})
}

// largest names the files and units that take the most room.
func largest(config []byte) string {
	type entry struct {
		name string
		size int
	}
	var parsed types.Config
	_ = json.Unmarshal(config, &parsed) // expand has parsed it already
	var entries []entry
	for _, f := range parsed.Storage.Files {
		entries = append(entries, entry{f.Path, len(marshal(f.Contents)) + len(marshal(f.Append))})
	}
	for _, u := range parsed.Systemd.Units {
		entries = append(entries, entry{u.Name, len(marshal(u))})
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.size, a.size) })
	var names []string
	for _, e := range entries[:min(len(entries), 3)] {
		names = append(names, fmt.Sprintf("%s (%d)", e.name, e.size))
	}
	return strings.Join(names, ", ")
}
