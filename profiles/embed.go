// Package profiles holds the cluster files that parbake init starts from.
package profiles

import "embed"

// Files holds NAME.yaml for each profile. The first line of each is a comment that sums it up.
//
//go:embed *.yaml
var Files embed.FS
