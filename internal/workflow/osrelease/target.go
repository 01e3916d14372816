package osrelease

import (
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
)

// A Target is the release to which apply brings a running node. The zero value leaves the node's release alone.
type Target struct {
	Version string
	// Exact is set for an osVersion. A lock's pin is only the least that the node is to run.
	Exact bool
}

// TargetOf gives no target to a node that updates itself.
func TargetOf(c *cluster.Cluster, n *cluster.Node) Target {
	if n.Host.Updates != cluster.UpdatesOff || n.Skips(cluster.ConcernUpdates) {
		return Target{}
	}
	return Target{Version: Of(c, n).Version, Exact: n.OSVersion != ""}
}

// Replaces reports whether a node that runs that version has to move.
func (t Target) Replaces(running string) bool {
	if t.Version == "" {
		return false
	}
	order := slices.Compare(numbers(running), numbers(t.Version))
	return order < 0 || order > 0 && t.Exact
}

// numbers leaves out what a developer's build of Flatcar has after a plus sign.
func numbers(version string) (list []int) {
	version, _, _ = strings.Cut(version, "+")
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part) // what is no number counts as older than any release
		list = append(list, number)
	}
	return list
}
