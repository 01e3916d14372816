package catalog

// Up to these releases the images keep their names on Docker Hub, which users have mirrored. Later ones have
// the names in flannel's Documentation/kube-flannel.yml: from 0.28.6 to 0.28.9, its Docker Hub tags lack the v.
// Source: .github/workflows/release.yml of github.com/flannel-io/flannel and of github.com/flannel-io/cni-plugin.
var (
	lastFlannelFromDockerHub    = Release(0, 28, 5)
	lastFlannelCNIFromDockerHub = Release(1, 9, 1)
)

// FlannelImage is the image of flanneld.
func FlannelImage(v Version) string {
	return flannelRegistry(v, lastFlannelFromDockerHub) + "/flannel:" + v.Tag()
}

// FlannelCNIImage is the image that holds flannel's CNI plugin, in the first build of that release.
func FlannelCNIImage(v Version) string {
	return flannelRegistry(v, lastFlannelCNIFromDockerHub) + "/flannel-cni-plugin:" + v.Tag() + "-flannel1"
}

func flannelRegistry(v, lastFromDockerHub Version) string {
	if lastFromDockerHub.Before(v) {
		return "ghcr.io/flannel-io"
	}
	return "docker.io/flannel"
}

// Source of the names below: kubeadm config images list.
const kubernetesRegistry = "registry.k8s.io/"

// KubernetesImage is the image of a component such as kube-apiserver.
func KubernetesImage(component string, v Version) string {
	return kubernetesRegistry + component + ":" + v.Tag()
}

// PauseImage is the sandbox image that this minor expects.
func (k KubernetesMinor) PauseImage() string { return kubernetesRegistry + "pause:" + k.Pause }

// CoreDNSImage is the image that this minor's kubeadm deploys.
func (k KubernetesMinor) CoreDNSImage() string {
	return kubernetesRegistry + "coredns/coredns:" + k.CoreDNS
}
