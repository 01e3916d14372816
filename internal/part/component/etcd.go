package component

import "github.com/parbake/parbake/internal/part/catalog"

// The flags and the feature gates of etcd, by its own minors. It has had gates since 3.6.
var (
	EtcdFlags = newTable("etcd-flags", typeOf)
	EtcdGates = newTable("etcd-feature-gates", func([]string) struct{} { return struct{}{} })
)

// EtcdRelease is Release for etcd.
func EtcdRelease(minor int) catalog.Version { return releaseIn("etcd-releases", minor) }
