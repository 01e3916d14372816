// Package record is the format of /etc/parbake/node.json, in which a config says what it is.
// Whatever acts on a built config or a running node reads this, and never the text of other files.
package record

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Path is where a node keeps its record.
const Path = "/etc/parbake/node.json"

// Version is the format that this release writes. A later release may add keys without raising it.
const Version = 1

// Record describes one node's config. It holds no secret, and nothing that grows with the number of workers.
type Record struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Pool is set if Name is that of a pool, whose machines name themselves.
	Pool  bool     `json:"pool,omitempty"`
	Roles []string `json:"roles"`
	// Digest is the SHA-256 of the config without this record, as sha256:HEX.
	Digest string `json:"digest"`
	Setup
	// Paths holds each file, directory, link, unit and drop-in of the config, and each program
	// that the node downloads, with the least that a change to it takes.
	Paths map[string]Effect `json:"paths"`
	// Images are the container images that parbake has the node run, sorted.
	Images []string `json:"images,omitempty"`
	// Ports are those on which other machines reach the node, sorted.
	Ports []Port `json:"ports,omitempty"`
	Facts Facts  `json:"facts,omitempty"`
}

// Parse reads a record.
func Parse(text []byte) (*Record, error) {
	var r Record
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", Path, err)
	}
	if r.Version != Version {
		return nil, fmt.Errorf("%s has version %d, and this parbake reads version %d", Path, r.Version, Version)
	}
	for path, effect := range r.Paths {
		if !slices.Contains(mildestFirst, effect) {
			return nil, fmt.Errorf("%s gives %q the unknown effect %q", Path, path, effect)
		}
	}
	return &r, nil
}
