// Package osrelease names the releases of Flatcar and Fedora CoreOS, and the files
// in which each is published. It uses no network.
package osrelease

import (
	"cmp"
	"fmt"

	"github.com/parbake/parbake/pkg/cluster"
)

// Release is one release of an operating system for one architecture.
type Release struct {
	OS      string // "flatcar" or "fcos"
	Channel string
	Version string // empty: the channel's current release
	Arch    string // "amd64" or "arm64"
}

// FCOSHost publishes Fedora CoreOS and its stream metadata.
const FCOSHost = "builds.coreos.fedoraproject.org"

// Of returns the release that a node runs. Its version is osVersion, or
// else the one that the lock pins, or else empty.
func Of(c *cluster.Cluster, n *cluster.Node) Release {
	r := Release{OS: string(n.OS), Channel: n.OSChannel, Arch: string(n.Arch)}
	r.Version = cmp.Or(n.OSVersion, c.Lock.OSVersions[r.LockKey()])
	return r
}

// LockKey is the name under which a lock pins the version of the release's channel.
func (r Release) LockKey() string { return r.OS + "-" + r.Channel + "-" + r.Arch }

// IsFlatcar tells Flatcar from Fedora CoreOS.
func (r Release) IsFlatcar() bool { return r.OS == string(cluster.Flatcar) }

// String names the release as in "flatcar stable 4593.2.5 (amd64)".
func (r Release) String() string {
	return fmt.Sprintf("%s %s %s (%s)", r.OS, r.Channel, cmp.Or(r.Version, "current"), r.Arch)
}

// ChannelPath returns the folder, in the mirror layout, that holds one folder
// for each version of the release's channel.
func (r Release) ChannelPath() string {
	if r.IsFlatcar() {
		return r.Channel + ".release.flatcar-linux.net/" + r.Arch + "-usr"
	}
	return FCOSHost + "/prod/streams/" + r.Channel + "/builds"
}

// FCOSArch is the architecture as Fedora CoreOS spells it.
func (r Release) FCOSArch() string {
	if r.Arch == "arm64" {
		return "aarch64"
	}
	return "x86_64"
}
