package cluster

// NodeKubernetes holds the Kubernetes settings that may differ between nodes.
type NodeKubernetes struct {
	// Version is the release of Kubernetes, such as 1.37.3.
	// If you give only a minor version, such as 1.37, the lock keeps the patch release. Default: the one in the lock.
	Version Version `yaml:"version"`
}

// KubeletSettings are what the cluster file gives one node's kubelet.
type KubeletSettings struct {
	MaxPods int
	// Fields are those of a KubeletConfiguration.
	Fields map[string]any
	Flags  map[string]string
}

// Kubelet returns the settings of the node's kubelet, with all that it inherits.
func (n *Node) Kubelet() KubeletSettings {
	k := n.cluster.Kubernetes
	return KubeletSettings{MaxPods: k.MaxPods, Fields: k.Kubelet, Flags: k.ExtraArgs.Kubelet}
}
