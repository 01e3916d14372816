package controlplane

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
)

// A Pod is a static pod, which sees only those of the node's files that it mounts.
type Pod struct {
	// Key is its key in kubernetes.extraArgs and in kubeadm's file, and Program what it runs.
	Key, Program string

	flags map[string]string
	// fileFlags name files without which the program does not start.
	fileFlags []string
	// kubeadmsMounts are read-only. Source: cmd/kubeadm/app/phases/controlplane/volumes.go.
	kubeadmsMounts []string
}

// An InputFile is one that a flag names.
type InputFile struct{ Flag, Path string }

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
	extra := c.Kubernetes.ExtraArgs
	controllersMounts := append([]string{kubernetesDir + "/controller-manager.conf"}, certificateMounts...)
	return []Pod{
		APIServer(c),
		{"controllerManager", "kube-controller-manager", extra.ControllerManager, controllerFileFlags, controllersMounts},
		{"scheduler", "kube-scheduler", extra.Scheduler, schedulerFileFlags, []string{kubernetesDir + "/scheduler.conf"}},
	}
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
	return Pod{"apiServer", "kube-apiserver", c.Kubernetes.ExtraArgs.APIServer, apiServerFileFlags, mounts}
}

// InputFiles returns those that the user's flags name, sorted by path.
func (p Pod) InputFiles() (files []InputFile) {
	for written, value := range p.flags {
		flag := strings.ReplaceAll(written, "_", "-")
		if !slices.Contains(p.fileFlags, flag) || p.ignores(flag) {
			continue
		}
		for _, file := range filesIn(flag, value) {
			// The container starts in its root.
			if file = path.Join("/", file); file != "/" && !Within(file, "/dev") {
				files = append(files, InputFile{written, file})
			}
		}
	}
	slices.SortFunc(files, func(a, b InputFile) int { return strings.Compare(a.Path+" "+a.Flag, b.Path+" "+b.Flag) })
	return files
}

// ignores reports whether the program never opens a flag's file, for want of another flag.
func (p Pod) ignores(flag string) bool {
	return flag == "audit-webhook-config-file" && p.flag("audit-policy-file") == ""
}

func (p Pod) flag(name string) string {
	if value, set := p.flags[name]; set {
		return value
	}
	return p.flags[strings.ReplaceAll(name, "-", "_")]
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

// volumes are what the user's flags need beside kubeadm's mounts.
func (p Pod) volumes() (volumes []volume) {
	add := func(wanted volume) {
		covers := func(v volume) bool { return Within(wanted.path, v.path) }
		if !p.kubeadmMounts(wanted.path) && !slices.ContainsFunc(volumes, covers) {
			volumes = append(volumes, wanted)
		}
	}
	if logs := path.Dir(p.flag("audit-log-path")); Within(logs, "/var/log") || isOwnFolder(logs) {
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
