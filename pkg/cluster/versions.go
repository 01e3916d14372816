package cluster

import (
	"slices"

	"github.com/parbake/parbake/internal/part/catalog"
)

// releases are the catalogue's defaults, by their names in the lock.
var releases = func() map[string]Version {
	byName := map[string]Version{
		"etcd":        catalog.DefaultEtcd(),
		"flannel":     catalog.Flannel,
		"flannel-cni": catalog.FlannelCNI,
		"cni-plugins": catalog.CNIPlugins,
	}
	for _, minor := range catalog.Kubernetes {
		version := minor.Default
		byName["kubernetes-"+version.Series()] = version
	}
	return byName
}()

// CNIPluginsVersion is the release of the reference CNI plugins on Kubernetes nodes.
func (c *Cluster) CNIPluginsVersion() Version { return c.Lock.Versions["cni-plugins"] }

// FlannelCNIVersion is the release of flannel's own CNI plugin.
func (c *Cluster) FlannelCNIVersion() Version { return c.Lock.Versions["flannel-cni"] }

// pin returns the lock's version of a component, after adding this one if it has none.
func (l *Lock) pin(name string, preferred Version) Version {
	if _, pinned := l.Versions[name]; !pinned {
		l.Versions[name] = preferred
	}
	return l.Versions[name]
}

// chooseVersions pins only the components that this cluster runs.
func (l *loader) chooseVersions() {
	docker := l.Flannel.Mode == FlannelDocker
	if docker || len(l.etcd) > 0 {
		usable := l.choose(&l.Etcd.Version, "etcd", catalog.OldestEtcd)
		if usable && len(l.etcd) > 0 {
			l.adviseOnEtcd()
		}
	}
	if l.Flannel.Mode != FlannelNone {
		usable := l.choose(&l.Flannel.Version, "flannel", catalog.OldestFlannel)
		if usable && docker {
			l.adviseOnFlannelWithEtcd()
		}
	}
	if l.Flannel.Mode == FlannelCNI {
		l.Lock.pin("flannel-cni", releases["flannel-cni"])
		l.adviseOnFlannelsRegistry()
	}
	if !docker {
		l.Lock.pin("cni-plugins", releases["cni-plugins"])
	}
	l.chooseKubernetesVersions()
}

// choose fills in a version that the file leaves open, and reports whether the result can be used.
func (l *loader) choose(version *Version, name string, oldest catalog.Version) bool {
	key := name + ".version"
	switch {
	case *version == Version{}:
		*version = l.Lock.pin(name, releases[name])
	case version.MinorOnly():
		l.errorf(l.doc, key, "%s needs its patch number too, like %s", version, releases[name])
		return false
	case version.Before(oldest):
		l.errorf(l.doc, key, "%s %s is too old; use %s or later, or remove the key", name, version, oldest.Series())
		return false
	}
	return true
}

func (l *loader) chooseKubernetesVersions() {
	allowed := l.newestMinorAllowed(catalog.NewestKubernetes().Default.Minor)
	preferred := catalog.ForMinor(allowed).Default
	for _, n := range l.Nodes {
		if n.RunsKubelet() {
			n.Kubernetes.Version = l.kubernetesVersion(n, preferred)
		}
	}
	l.adviseOnKubernetes()
	if len(l.controlPlane) > 0 {
		oldest := slices.MinFunc(l.controlPlane, byKubernetesVersion)
		l.Kubernetes.Version = oldest.Kubernetes.Version
		l.checkSkew(oldest)
	}
}

func byKubernetesVersion(a, b *Node) int { return a.Kubernetes.Version.Compare(b.Kubernetes.Version) }

func (l *loader) kubernetesVersion(n *Node, preferred Version) Version {
	const key = "kubernetes.version"
	oldest := catalog.OldestKubernetes().Default.Minor
	newest := catalog.NewestKubernetes().Default.Minor
	v := n.Kubernetes.Version
	switch {
	case v == Version{}:
		return l.Lock.pin("kubernetes", preferred)
	case v.Major != 1 || v.Minor < oldest:
		l.errorf(n.doc, key, "Kubernetes %s is not supported; use 1.%d to 1.%d", v, oldest, newest)
		l.failed[n.Source(key)] = true
	case v.MinorOnly():
		name := "kubernetes-" + v.Series()
		patch, known := releases[name]
		if !known {
			patch = Version{Major: v.Major, Minor: v.Minor}
		}
		return l.Lock.pin(name, patch)
	}
	return v
}
