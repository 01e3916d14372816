package catalog

import "time"

// KubernetesMinor is what goes with one minor release of Kubernetes.
type KubernetesMinor struct {
	// Default is the patch that a cluster file gets when it names only the minor. Source: kubernetes.io/releases.
	Default Version
	// EndOfSupport is the end-of-life date on the same page.
	EndOfSupport time.Time
	// Pause and CoreDNS are image tags. Source: cmd/kubeadm/app/constants/constants.go at the default's tag.
	Pause, CoreDNS string
	// KubeadmAPI is the config format that kubeadm writes. Source: cmd/kubeadm/app/util/config/common.go.
	KubeadmAPI string
	// Crictl is a tag of github.com/kubernetes-sigs/cri-tools.
	Crictl Version
}

const kubeadmV1beta4 = "kubeadm.k8s.io/v1beta4"

// Kubernetes lists the supported minors, oldest first. The last holds the default, which the boot tests run.
var Kubernetes = []KubernetesMinor{
	{
		Default: Release(1, 33, 13), EndOfSupport: day(2026, time.June, 28),
		Pause: "3.10", CoreDNS: "v1.12.0", KubeadmAPI: kubeadmV1beta4, Crictl: Release(1, 33, 0),
	},
	{
		Default: Release(1, 34, 13), EndOfSupport: day(2026, time.October, 27),
		Pause: "3.10.1", CoreDNS: "v1.12.1", KubeadmAPI: kubeadmV1beta4, Crictl: Release(1, 34, 0),
	},
	{
		Default: Release(1, 35, 12), EndOfSupport: day(2027, time.February, 28),
		Pause: "3.10.1", CoreDNS: "v1.13.1", KubeadmAPI: kubeadmV1beta4, Crictl: Release(1, 35, 0),
	},
	{
		Default: Release(1, 36, 8), EndOfSupport: day(2027, time.June, 28),
		Pause: "3.10.2", CoreDNS: "v1.14.2", KubeadmAPI: kubeadmV1beta4, Crictl: Release(1, 36, 0),
	},
	{
		Default: Release(1, 37, 3), EndOfSupport: day(2027, time.October, 28),
		Pause: "3.10.2", CoreDNS: "v1.14.6", KubeadmAPI: kubeadmV1beta4, Crictl: Release(1, 37, 0),
	},
}

// NeedsContainerd2 is the minor whose kubelet is to refuse containerd 1.x, which lacks the call RuntimeConfig.
// Source: the metric CRILosingSupport in cmd/kubelet/app/server.go at v1.37.3.
const NeedsContainerd2 = 38

// OldestKubernetes returns the first supported minor.
func OldestKubernetes() KubernetesMinor { return Kubernetes[0] }

// NewestKubernetes returns the minor of a new cluster.
func NewestKubernetes() KubernetesMinor { return Kubernetes[len(Kubernetes)-1] }

// ForMinor returns the entry of Kubernetes 1.minor. A later minor gets the newest entry, whose
// images and programs are known to exist, so that a new release never waits for parbake.
func ForMinor(minor int) KubernetesMinor {
	for _, entry := range Kubernetes {
		if entry.Default.Minor >= minor {
			return entry
		}
	}
	return NewestKubernetes()
}
