package cluster

import "slices"

// maxKubeletSkew is how many minors a kubelet may trail the control plane.
const maxKubeletSkew = 3

// newestMinorAllowed is the newest minor that a node with no version of its own can run beside those that name one.
func (l *loader) newestMinorAllowed(newest int) int {
	for _, n := range l.Nodes {
		named := n.Kubernetes.Version
		switch {
		case !n.InKubernetes() || named == Version{}:
		case n.Has(RoleControlPlane):
			newest = min(newest, named.Minor)
		default:
			newest = min(newest, named.Minor+maxKubeletSkew)
		}
	}
	return newest
}

// checkSkew applies Kubernetes' version skew policy, which counts minors.
func (l *loader) checkSkew(oldest *Node) {
	const key = "kubernetes.version"
	newest := slices.MaxFunc(l.controlPlane, byKubernetesVersion)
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
		v := n.Kubernetes.Version
		switch {
		case n.Has(RoleControlPlane):
			if v.Minor > low.Minor+1 {
				l.errorf(blame(oldest).doc, key,
					"control-plane nodes run both %s and %s; they may differ by one minor version", low, v)
			}
		case v.Minor > low.Minor:
			l.errorf(blame(oldest).doc, key,
				"kubelet %s would be newer than the control plane (%s on %s); upgrade the control plane first",
				v, low, oldest.Name)
		case v.Minor < high.Minor-maxKubeletSkew:
			l.errorf(blame(newest).doc, key,
				"kubelet %s would be more than %d minor versions behind the control plane (%s on %s); "+
					"use 1.%d or later",
				v, maxKubeletSkew, high, newest.Name, high.Minor-maxKubeletSkew)
		}
	}
}
