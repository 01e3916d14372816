// Package profiles holds the cluster files that parbake init starts from.
package profiles

import "embed"

// Files holds NAME.yaml for each profile. The first line of each is a comment that sums it up.
// They are listed by name: a pattern would also embed the secrets of a profile that was built in place.
//
//go:embed docker-overlay.yaml kubernetes.yaml kubernetes-ha.yaml mixed-fleet.yaml overlay-only.yaml
//go:embed production.yaml single-node.yaml two-racks.yaml
var Files embed.FS
