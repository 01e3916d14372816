// Package needs lists what nodes download.
package needs

import (
	"maps"
	"slices"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
)

// Artifact is one file that a node downloads.
type Artifact = catalog.Download

// For lists what a node downloads, in the order in which it needs them.
func For(c *cluster.Cluster, n *cluster.Node) []Artifact {
	var list []Artifact
	arch := string(n.Arch)
	if n.Has(cluster.RoleEtcd) {
		list = append(list, catalog.EtcdDownload(c.Etcd.Version, arch, "etcd", "etcdctl", "etcdutl"))
	} else if n.RunsDocker() {
		list = append(list, catalog.EtcdDownload(c.Etcd.Version, arch, "etcdctl"))
	}
	if n.RunsDocker() && !n.RunsKubelet() {
		list = append(list, catalog.FlanneldDownload(c.Flannel.Version, arch))
	}
	if !n.RunsKubelet() {
		return list
	}
	version := n.Kubernetes.Version
	programs := []string{"kubelet"}
	if n.InKubernetes() {
		programs = append(programs, "kubeadm", "kubectl")
	}
	for _, program := range programs {
		list = append(list, catalog.KubernetesDownload(program, version, arch))
	}
	list = append(list, catalog.CrictlDownload(catalog.ForMinor(version.Minor).Crictl, arch))
	if n.InKubernetes() {
		list = append(list, catalog.CNIPluginsDownload(c.CNIPluginsVersion(), arch))
	}
	return list
}

// FlannelImage is the container image of flanneld.
func FlannelImage(c *cluster.Cluster) string { return catalog.FlannelImage(c.Flannel.Version) }

// FlannelCNIImage is the container image that holds flannel's CNI plugin.
func FlannelCNIImage(c *cluster.Cluster) string {
	return catalog.FlannelCNIImage(c.FlannelCNIVersion())
}

// Images lists the container images that a cluster pulls, sorted. Those in the user's own manifests are left out.
func Images(c *cluster.Cluster) []string {
	images := map[string]bool{}
	for _, n := range c.Nodes {
		if !n.RunsKubelet() {
			continue
		}
		images[catalog.ForMinor(n.Kubernetes.Version.Minor).PauseImage()] = true
		if n.RunsFlannel() {
			images[FlannelImage(c)] = true
		}
		if c.Flannel.Mode == cluster.FlannelCNI {
			images[FlannelCNIImage(c)] = true
		}
		if n.Has(cluster.RoleControlPlane) && c.RunsKubeadm() {
			for _, component := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
				images[catalog.KubernetesImage(component, n.Kubernetes.Version)] = true
			}
			images[catalog.KubernetesImage("kube-proxy", c.Kubernetes.Version)] = true
			images[catalog.ForMinor(c.Kubernetes.Version.Minor).CoreDNSImage()] = true
		}
	}
	return slices.Sorted(maps.Keys(images))
}
