package cluster

import (
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/diag"
)

// The Kubernetes minors that this release knows, and how far a kubelet may trail the control plane.
const (
	oldestKubernetes = 33
	newestKubernetes = 35
	maxKubeletSkew   = 3
)

// Older releases of flannel read etcd through an API that is gone, or lack the flags that nodes pass.
var oldestFlannel = Version{Minor: 22}

// releases are this release's defaults, by their names in the lock.
var releases = map[string]Version{
	"kubernetes":      {Major: 1, Minor: 34, Patch: 3},
	"kubernetes-1.33": {Major: 1, Minor: 33, Patch: 11},
	"kubernetes-1.34": {Major: 1, Minor: 34, Patch: 3},
	"kubernetes-1.35": {Major: 1, Minor: 35, Patch: 4},
	"etcd":            {Major: 3, Minor: 5, Patch: 30},
	"flannel":         {Major: 0, Minor: 28, Patch: 9},
	"flannel-cni":     {Major: 1, Minor: 7, Patch: 1},
	"cni-plugins":     {Major: 1, Minor: 9, Patch: 1},
}

// CNIPluginsVersion is the release of the reference CNI plugins on Kubernetes nodes.
func (c *Cluster) CNIPluginsVersion() Version { return c.Lock.Versions["cni-plugins"] }

// FlannelCNIVersion is the release of flannel's own CNI plugin.
func (c *Cluster) FlannelCNIVersion() Version { return c.Lock.Versions["flannel-cni"] }

// pin returns the lock's version of a component, after adding the default if it has none.
func (l *Lock) pin(name string) Version {
	if _, pinned := l.Versions[name]; !pinned {
		l.Versions[name] = releases[name]
	}
	return l.Versions[name]
}

// chooseVersions pins only the components that this cluster runs.
func (l *loader) chooseVersions() {
	docker := l.Flannel.Mode == FlannelDocker
	if docker || len(l.etcd) > 0 {
		l.choose(&l.Etcd.Version, "etcd", Version{Major: 3, Minor: 5})
	}
	if l.Flannel.Mode != FlannelNone {
		l.choose(&l.Flannel.Version, "flannel", oldestFlannel)
	}
	if docker {
		l.checkFlannelSurvivesCompaction()
	}
	if l.Flannel.Mode == FlannelCNI {
		l.Lock.pin("flannel-cni")
	}
	if !docker {
		l.Lock.pin("cni-plugins")
	}
	for _, n := range l.Nodes {
		if n.RunsKubelet() {
			n.Kubernetes.Version = l.kubernetesVersion(n)
		}
	}
	if len(l.controlPlane) > 0 {
		oldest := slices.MinFunc(l.controlPlane, func(a, b *Node) int { return a.Kubernetes.Version.Compare(b.Kubernetes.Version) })
		l.Kubernetes.Version = oldest.Kubernetes.Version
		l.checkSkew(oldest)
	}
}

func (l *loader) choose(version *Version, name string, oldest Version) {
	switch key := name + ".version"; {
	case *version == Version{}:
		*version = l.Lock.pin(name)
	case version.minorOnly:
		l.errorf(l.doc, key, "%s needs its patch number too, like %s", version, releases[name])
	case version.Compare(oldest) < 0:
		l.errorf(l.doc, key, "%s %s is too old; use %s or later, or remove the key", name, version, oldest.series())
	}
}

// checkFlannelSurvivesCompaction warns of https://github.com/flannel-io/flannel/issues/2470.
func (l *loader) checkFlannelSurvivesCompaction() {
	const key = "flannel.version"
	const problem = "flannel %s stops learning of new nodes if its watch breaks after etcd has compacted its history; "
	fixed := Version{Minor: 28, Patch: 9}
	switch v := l.Flannel.Version; {
	case v.Compare(fixed) >= 0 || v.minorOnly || v.Compare(oldestFlannel) < 0:
	case l.doc.Get(key).IsSet():
		l.warnf(l.doc, key, problem+"use %s or later, or remove the key", v, fixed)
	default:
		l.problems.Warnf(l.Lock.Source("versions.flannel"), "versions.flannel", problem+"run parbake upgrade", v)
	}
}

func (l *loader) kubernetesVersion(n *Node) Version {
	const key = "kubernetes.version"
	v := n.Kubernetes.Version
	name := "kubernetes-" + v.series()
	_, known := releases[name]
	_, pinned := l.Lock.Versions[name]
	switch {
	case v == Version{}:
		return l.Lock.pin("kubernetes")
	case v.Major != 1 || v.Minor < oldestKubernetes:
		l.errorf(n.doc, key, "Kubernetes %s is not supported; use 1.%d to 1.%d", v, oldestKubernetes, newestKubernetes)
		l.failed[n.Source(key)] = true
	case v.minorOnly && (known || pinned):
		return l.Lock.pin(name)
	case v.minorOnly:
		l.errorf(n.doc, key, "this parbake knows no patch release of Kubernetes %s; name one, like %s.0", v, v)
	case v.Minor > newestKubernetes:
		l.warnf(n.doc, key, "Kubernetes %s is newer than 1.%d, the newest that this parbake knows; try it on one node first", v, newestKubernetes)
	}
	return v
}

// checkSkew applies Kubernetes' version skew policy, which counts minors.
func (l *loader) checkSkew(oldest *Node) {
	const key = "kubernetes.version"
	newest := slices.MaxFunc(l.controlPlane, func(a, b *Node) int { return a.Kubernetes.Version.Compare(b.Kubernetes.Version) })
	low, high := oldest.Kubernetes.Version, newest.Kubernetes.Version
	if l.failed[oldest.Source(key)] {
		return
	}
	for _, n := range l.Nodes {
		if !n.InKubernetes() {
			continue
		}
		// Of the two nodes that disagree, point at one that names a version.
		blame := func(other *Node) *Node {
			if n.doc.Get(key).IsSet() {
				return n
			}
			return other
		}
		switch v := n.Kubernetes.Version; {
		case n.Has(RoleControlPlane):
			if v.Minor > low.Minor+1 {
				l.errorf(blame(oldest).doc, key, "control-plane nodes run both %s and %s; they may differ by one minor version", low, v)
			}
		case v.Minor > low.Minor:
			l.errorf(blame(oldest).doc, key, "kubelet %s would be newer than the control plane (%s on %s); upgrade the control plane first", v, low, oldest.Name)
		case v.Minor < high.Minor-maxKubeletSkew:
			l.errorf(blame(newest).doc, key, "kubelet %s would be more than %d minor versions behind the control plane (%s on %s); use 1.%d or later",
				v, maxKubeletSkew, high, newest.Name, high.Minor-maxKubeletSkew)
		}
	}
}

// Upgrade is one component's step to a newer version.
type Upgrade struct {
	Component string  `json:"component"`
	From      Version `json:"from"`
	To        Version `json:"to"`
}

// Upgrade moves each version in the lock on to this release's default, and returns what it
// moved. Nothing moves back, and Kubernetes moves one minor at a time, since a cluster cannot
// skip one. Unless the new versions have errors, save the lock and load the cluster again.
func (c *Cluster) Upgrade() ([]Upgrade, diag.List) {
	steps := c.Lock.upgrade()
	upgraded := newLoader(&Cluster{Path: c.Path, Lock: c.Lock, doc: c.doc})
	upgraded.load()
	return steps, upgraded.problems.Sorted()
}

func (l *Lock) upgrade() []Upgrade {
	var steps []Upgrade
	for _, name := range slices.Sorted(maps.Keys(l.Versions)) {
		from, to := l.Versions[name], releases[name]
		if name == "kubernetes" && to.Minor > from.Minor+1 {
			to = releases["kubernetes-"+Version{Major: 1, Minor: from.Minor + 1}.series()]
		}
		if to.Compare(from) > 0 {
			l.Versions[name] = to
			steps = append(steps, Upgrade{strings.Replace(name, "kubernetes-", "kubernetes ", 1), from, to})
		}
	}
	return steps
}
