package artifact

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
)

// Artifact is one file that a node downloads.
type Artifact struct {
	// Name is the component, such as etcd.
	Name string
	// URL is where its publisher serves it.
	URL string
	// Path is its place in a mirror and its key in the lock: the URL without its scheme.
	Path string
	// ChecksumURL is the publisher's SHA-256 file, if there is one: bare hex, or lines of "HEX  NAME".
	ChecksumURL string
	// Members are the programs to take from a tar.gz. With none, the file is itself the program Name,
	// unless CNI is set.
	Members []string
	// CNI marks the archive of CNI plugins, which is unpacked whole into their directory.
	CNI bool
}

// For lists what a node downloads, in the order in which it needs them.
func For(c *cluster.Cluster, n *cluster.Node) []Artifact {
	var list []Artifact
	if n.Has(cluster.RoleEtcd) {
		list = append(list, etcd(c.Etcd.Version, n.Arch, "etcd", "etcdctl", "etcdutl"))
	} else if n.RunsDocker() {
		list = append(list, etcd(c.Etcd.Version, n.Arch, "etcdctl"))
	}
	if n.RunsDocker() && !n.RunsKubelet() {
		list = append(list, published("flanneld", "", "github.com/flannel-io/flannel/releases/download/%s/flanneld-%s", c.Flannel.Version.Tag(), n.Arch))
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
		list = append(list, published(program, ".sha256", "dl.k8s.io/release/%s/bin/linux/%s/%s", version.Tag(), n.Arch, program))
	}
	crictl := published("crictl", ".sha256", "github.com/kubernetes-sigs/cri-tools/releases/download/%[1]s/crictl-%[1]s-linux-%[2]s.tar.gz",
		cluster.Version{Major: version.Major, Minor: version.Minor}.Tag(), n.Arch)
	crictl.Members = []string{"crictl"}
	list = append(list, crictl)
	if n.InKubernetes() {
		plugins := published("cni-plugins", ".sha256", "github.com/containernetworking/plugins/releases/download/%[1]s/cni-plugins-linux-%[2]s-%[1]s.tgz",
			c.CNIPluginsVersion().Tag(), n.Arch)
		plugins.CNI = true
		list = append(list, plugins)
	}
	return list
}

func published(name, checksumSuffix, format string, args ...any) Artifact {
	path := fmt.Sprintf(format, args...)
	a := Artifact{Name: name, URL: "https://" + path, Path: path}
	if checksumSuffix != "" {
		a.ChecksumURL = a.URL + checksumSuffix
	}
	return a
}

func etcd(version cluster.Version, arch cluster.Arch, programs ...string) Artifact {
	release := "github.com/etcd-io/etcd/releases/download/" + version.Tag()
	folder := fmt.Sprintf("etcd-%s-linux-%s", version.Tag(), arch)
	a := published("etcd", "", "%s/%s.tar.gz", release, folder)
	a.ChecksumURL = "https://" + release + "/SHA256SUMS"
	for _, program := range programs {
		a.Members = append(a.Members, folder+"/"+program)
	}
	return a
}

// FlannelImage is the container image of flanneld.
func FlannelImage(c *cluster.Cluster) string {
	return "docker.io/flannel/flannel:" + c.Flannel.Version.Tag()
}

// FlannelCNIImage is the container image that holds flannel's CNI plugin.
func FlannelCNIImage(c *cluster.Cluster) string {
	return "docker.io/flannel/flannel-cni-plugin:" + c.FlannelCNIVersion().Tag() + "-flannel1"
}

// PauseImage is the sandbox image that a Kubernetes release expects.
func PauseImage(kubernetes cluster.Version) string {
	if kubernetes.Minor <= 33 {
		return "registry.k8s.io/pause:3.10"
	}
	return "registry.k8s.io/pause:3.10.1"
}

// CoreDNSImage is the image that kubeadm is told to deploy: the one that its release defaults to.
func CoreDNSImage(kubernetes cluster.Version) string {
	tag, ok := map[int]string{33: "v1.12.0", 34: "v1.12.1"}[kubernetes.Minor]
	if !ok {
		tag = "v1.13.1"
	}
	return "registry.k8s.io/coredns/coredns:" + tag
}

// Images lists the container images that a cluster pulls, sorted. Those in the user's own manifests are left out.
func Images(c *cluster.Cluster) []string {
	images := map[string]bool{}
	for _, n := range c.Nodes {
		if !n.RunsKubelet() {
			continue
		}
		images[PauseImage(n.Kubernetes.Version)] = true
		if n.RunsFlannel() {
			images[FlannelImage(c)] = true
		}
		if c.Flannel.Mode == cluster.FlannelCNI {
			images[FlannelCNIImage(c)] = true
		}
		if n.Has(cluster.RoleControlPlane) && c.RunsKubeadm() {
			for component := range strings.FieldsSeq("kube-apiserver kube-controller-manager kube-scheduler") {
				images["registry.k8s.io/"+component+":"+n.Kubernetes.Version.Tag()] = true
			}
			images["registry.k8s.io/kube-proxy:"+c.Kubernetes.Version.Tag()] = true
			images[CoreDNSImage(c.Kubernetes.Version)] = true
		}
	}
	return slices.Sorted(maps.Keys(images))
}
