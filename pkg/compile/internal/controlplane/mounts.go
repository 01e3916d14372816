package controlplane

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
)

// A Pod is a static pod, which sees only those of the node's files that it mounts.
type Pod struct {
	// Key is its key in kubernetes.extraArgs and in kubeadm's file, and Program what it runs.
	Key, Program string
	// Flags are all that it gets beside kubeadm's own.
	Flags podflags.Flags

	// files are those of kubernetes.files.
	files []string
	// fileFlags name files without which the program does not start.
	fileFlags []string
	// kubeadmsMounts are read-only. Source: cmd/kubeadm/app/phases/controlplane/volumes.go.
	kubeadmsMounts []string
}

// A volume is a HostPathMount of kubeadm's.
type volume struct {
	path               string
	isFolder, writable bool
}

const kubernetesDir = "/etc/kubernetes"

var certificateMounts = []string{
	kube.CertDir, "/etc/ssl/certs", "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/ca-certificates",
	"/usr/share/ca-certificates", "/usr/local/share/ca-certificates",
}

// Pods returns the three static pods.
func Pods(c *cluster.Cluster) []Pod {
	return []Pod{APIServer(c), {
		Key: "controllerManager", Program: "kube-controller-manager",
		Flags: podflags.ControllerManager(c), fileFlags: controllerFileFlags,
		files:          filesOf(c, "controllerManager"),
		kubeadmsMounts: append([]string{kubernetesDir + "/controller-manager.conf"}, certificateMounts...),
	}, {
		Key: "scheduler", Program: "kube-scheduler",
		Flags: podflags.Scheduler(c), fileFlags: schedulerFileFlags,
		files:          filesOf(c, "scheduler"),
		kubeadmsMounts: []string{kubernetesDir + "/scheduler.conf"},
	}}
}

// APIServer returns that one of Pods.
func APIServer(c *cluster.Cluster) Pod {
	mounts := slices.Clone(certificateMounts)
	if etcd := c.Etcd.External; etcd != nil {
		for _, file := range []string{etcd.CA.OnNode, etcd.Cert.OnNode, etcd.Key.OnNode} {
			if file != "" {
				mounts = append(mounts, path.Dir(file))
			}
		}
	}
	return Pod{
		Key: "apiServer", Program: "kube-apiserver",
		Flags: podflags.APIServer(c), fileFlags: apiServerFileFlags,
		files:          filesOf(c, "apiServer"),
		kubeadmsMounts: mounts,
	}
}

func filesOf(c *cluster.Cluster, component string) (paths []string) {
	for _, file := range c.Kubernetes.Files.All() {
		if file.Component == component {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Mount reports whether the pod sees a path of the node, and whether it can write there.
func (p Pod) Mount(file string) (mounted, writable bool) {
	for _, v := range p.volumes() {
		if Within(file, v.path) {
			mounted, writable = true, writable || v.writable
		}
	}
	return mounted || p.kubeadmMounts(file), writable
}

func (p Pod) kubeadmMounts(file string) bool {
	return slices.ContainsFunc(p.kubeadmsMounts, func(mount string) bool { return Within(file, mount) })
}

// volumes are what the flags and files need beside kubeadm's mounts.
func (p Pod) volumes() (volumes []volume) {
	add := func(wanted volume) {
		covers := func(v volume) bool { return Within(wanted.path, v.path) }
		if !p.kubeadmMounts(wanted.path) && !slices.ContainsFunc(volumes, covers) {
			volumes = append(volumes, wanted)
		}
	}
	if logs := path.Dir(p.Flags.Get("audit-log-path").Value); Within(logs, "/var/log") || isOwnFolder(logs) {
		add(volume{path: logs, isFolder: true, writable: true})
	}
	for _, file := range p.InputFiles() {
		// A whole folder also shows the files that this one refers to, and a new file that replaces it.
		if folder := path.Dir(file.Path); isOwnFolder(folder) {
			add(volume{path: folder, isFolder: true})
		} else {
			add(volume{path: file.Path})
		}
	}
	for _, file := range p.files {
		add(volume{path: file})
	}
	return volumes
}

// isOwnFolder reports whether a folder can be mounted without hiding a part of the image, or handing a pod keys.
func isOwnFolder(folder string) bool {
	return folder != kubernetesDir && Within(folder, kubernetesDir) && !Within(folder, kube.CertDir)
}

func (p Pod) extraVolumes() (list []kube.Object) {
	for i, v := range p.volumes() {
		pathType := "File"
		if v.isFolder {
			pathType = "DirectoryOrCreate"
		}
		list = append(list, kube.Object{
			"name":      "flag-" + strconv.Itoa(i),
			"hostPath":  v.path,
			"mountPath": v.path,
			"pathType":  pathType,
			"readOnly":  !v.writable,
		})
	}
	return list
}

// Within reports whether a clean path is a folder, or lies below it.
func Within(file, folder string) bool { return file == folder || strings.HasPrefix(file, folder+"/") }
