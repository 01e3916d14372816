package catalog

import "fmt"

// Download is one file that a node downloads.
type Download struct {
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

// EtcdDownload is the archive that holds those of etcd's programs.
// Source: scripts/build-binary.sh and scripts/release.sh in its repository.
func EtcdDownload(v Version, arch string, programs ...string) Download {
	folder := fmt.Sprintf("etcd-%s-linux-%s", v.Tag(), arch)
	d := NewDownload("etcd", githubRelease("etcd-io/etcd", v, folder+".tar.gz"))
	d.ChecksumURL = "https://" + githubRelease("etcd-io/etcd", v, "SHA256SUMS")
	for _, program := range programs {
		d.Members = append(d.Members, folder+"/"+program)
	}
	return d
}

// FlanneldDownload is flanneld, which is published with no checksum. Source: the Makefile in its repository.
func FlanneldDownload(v Version, arch string) Download {
	return NewDownload("flanneld", githubRelease("flannel-io/flannel", v, "flanneld-"+arch))
}

// KubernetesDownload is kubelet, kubeadm or kubectl. Source: kubernetes.io/releases/download.
func KubernetesDownload(program string, v Version, arch string) Download {
	path := fmt.Sprintf("dl.k8s.io/release/%s/bin/linux/%s/%s", v.Tag(), arch, program)
	return NewDownload(program, path).WithChecksum()
}

// CrictlDownload is the archive of crictl. Source: hack/release.sh in its repository.
func CrictlDownload(v Version, arch string) Download {
	file := fmt.Sprintf("crictl-%s-linux-%s.tar.gz", v.Tag(), arch)
	d := NewDownload("crictl", githubRelease("kubernetes-sigs/cri-tools", v, file)).WithChecksum()
	d.Members = []string{"crictl"}
	return d
}

// CNIPluginsDownload is the archive of the reference plugins.
//
//	Source: .github/workflows/release.yaml in their repository.
func CNIPluginsDownload(v Version, arch string) Download {
	file := fmt.Sprintf("cni-plugins-linux-%s-%s.tgz", arch, v.Tag())
	d := NewDownload("cni-plugins", githubRelease("containernetworking/plugins", v, file)).WithChecksum()
	d.CNI = true
	return d
}

// NewDownload is the program of that name at https://PATH.
func NewDownload(name, path string) Download {
	return Download{Name: name, URL: "https://" + path, Path: path}
}

// WithChecksum is for a publisher that serves the SHA-256 of a file at its URL with .sha256 added.
func (d Download) WithChecksum() Download {
	d.ChecksumURL = d.URL + ".sha256"
	return d
}

func githubRelease(repository string, v Version, file string) string {
	return "github.com/" + repository + "/releases/download/" + v.Tag() + "/" + file
}
