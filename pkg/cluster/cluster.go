// Package cluster reads a cluster file, fills in its defaults, resolves what
// each node inherits and checks the nodes against each other.
package cluster

import (
	"net/netip"
	"path/filepath"
	"strings"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// FormatVersion is the version of the cluster file and of the lock that this release reads.
const FormatVersion = 1

// MaxNodes is the most nodes and pools that one file may declare.
const MaxNodes = 10_000

// file is the cluster file as it is written. The comments on its fields, and on
// those of the types below it, are the text of the schema and the reference page.
type file struct {
	// Version is the format of this file: 1.
	Version int `yaml:"version"`
	Shared  `yaml:",inline"`
	Machine `yaml:",inline"`
	// Groups are named sets of settings that nodes and pools take by listing them.
	Groups map[string]*Settings `yaml:"groups"`
	// Nodes are the machines that are known by name.
	Nodes []Node `yaml:"nodes"`
	// Pools are worker configs for any number of machines, which find their name and address at boot.
	Pools []Node `yaml:"pools"`
}

// Cluster is a checked cluster file. Treat it as read-only.
type Cluster struct {
	Shared
	// Nodes holds the nodes and then the pools, in file order, with all that they inherit.
	Nodes []*Node
	// Path is the cluster file, as it was named.
	Path string
	// Lock is the lock beside the file, with any version that it does not yet pin added.
	Lock *Lock

	doc                *yamldoc.Value
	etcd, controlPlane []*Node
}

// Shared holds the settings that are the same for every node.
type Shared struct {
	// Name names the cluster in certificates and kubeconfigs.
	Name string `yaml:"name"`
	// SSHKeys are the public keys that may log in as the user core.
	SSHKeys []string `yaml:"sshKeys" lines:"many"`
	// Network is the address plan of containers and Services.
	Network Network `yaml:"network"`
	// DNS sets the resolver of every node.
	DNS DNS `yaml:"dns"`
	// Flannel sets up the overlay network.
	Flannel Flannel `yaml:"flannel"`
	// Etcd chooses the etcd that flannel or Kubernetes uses.
	Etcd Etcd `yaml:"etcd"`
	// Kubernetes sets up the control plane and the kubelets.
	Kubernetes Kubernetes `yaml:"kubernetes"`
	// Artifacts says where nodes get binaries and container images.
	Artifacts Artifacts `yaml:"artifacts"`
}

// Network is the address plan of containers and Services.
type Network struct {
	// Pods is the IPv4 network that flannel divides among the nodes. Default: 10.233.64.0/18.
	Pods netip.Prefix `yaml:"pods"`
	// Services is the IPv4 network of Kubernetes Services. Default: 10.233.0.0/18.
	Services netip.Prefix `yaml:"services"`
	// NodePrefix is the prefix length of each node's share of pods. Default: 24.
	NodePrefix int `yaml:"nodePrefix"`
	// PodsV6 is the IPv6 pod network. Any of the three IPv6 keys turns dual stack on. Default then: fd85:ee78:d8a6:8607::1:0/112.
	PodsV6 netip.Prefix `yaml:"podsV6"`
	// ServicesV6 is the IPv6 network of Services. Default in dual stack: fd85:ee78:d8a6:8607::1000/116.
	ServicesV6 netip.Prefix `yaml:"servicesV6"`
	// NodePrefixV6 is the prefix length of each node's share of podsV6. Default in dual stack: 8 more than that of podsV6.
	NodePrefixV6 int `yaml:"nodePrefixV6"`
}

// DualStack reports whether pods and Services also have IPv6 addresses.
func (n Network) DualStack() bool { return n.PodsV6.IsValid() }

// ClusterDNS is the address of the cluster's DNS Service: the tenth, where kubeadm puts it.
func (n Network) ClusterDNS() netip.Addr {
	addr := n.Services.Addr()
	for range 10 {
		addr = addr.Next()
	}
	return addr
}

// DNS sets the resolver of every node.
type DNS struct {
	// Domain is the cluster's DNS domain. Default: cluster.local.
	Domain string `yaml:"domain"`
	// Nameservers are up to three resolvers for outside names. Default: those from DHCP.
	Nameservers []netip.Addr `yaml:"nameservers"`
	// Search lists the domains in which short names are looked up.
	Search []string `yaml:"search"`
	// Ndots is the resolver option of that name. It needs nameservers. Default: 2.
	Ndots int `yaml:"ndots"`
	// Timeout is the seconds to wait for one nameserver. It needs nameservers. Default: 2.
	Timeout int `yaml:"timeout"`
	// Attempts is the number of rounds through the nameservers. It needs nameservers. Default: 2.
	Attempts int `yaml:"attempts"`
	// ClusterOnHost lets the host itself resolve names in the cluster's domain. Default: false.
	ClusterOnHost bool `yaml:"clusterOnHost"`
}

// Flannel sets up the overlay network.
type Flannel struct {
	// Mode is cni for Kubernetes with flannel, none for Kubernetes without it, or docker for an overlay between Docker hosts. Default: cni.
	Mode FlannelMode `yaml:"mode"`
	// Backend carries packets between nodes. Default: vxlan.
	Backend Backend `yaml:"backend"`
	// VNI is the VXLAN network identifier. Default: 1.
	VNI int `yaml:"vni"`
	// Port is the backend's UDP port. Default: 8472 for vxlan, 51820 for wireguard.
	Port int `yaml:"port"`
	// DirectRouting makes vxlan skip encapsulation between nodes of one subnet. Default: false.
	DirectRouting bool `yaml:"directRouting"`
	// ChecksumOffload set to false works around kernels that send VXLAN packets with a wrong checksum, at a cost in speed. Default: true.
	ChecksumOffload bool `yaml:"checksumOffload"`
	// EtcdPrefix is where flannel keeps its keys in docker mode. Default: /NAME/network, with the cluster's name.
	EtcdPrefix string `yaml:"etcdPrefix"`
	// RunAs chooses how flanneld runs in docker mode. Default: service.
	RunAs RunAs `yaml:"runAs"`
	// Version is the flannel release. Default: the one in the lock.
	Version     Version `yaml:"version"`
	NodeFlannel `yaml:",inline"`
}

// Etcd chooses the etcd that flannel or Kubernetes uses.
type Etcd struct {
	// Version is the release of etcd and etcdctl. Default: the one in the lock.
	Version Version `yaml:"version"`
	// External names an etcd that already runs, in place of one on these nodes.
	External *ExternalEtcd `yaml:"external"`
	// AwaitRestore keeps an empty member from ever founding a cluster: it joins a live one, or waits for a snapshot. Set it after the first boot. Default: false.
	AwaitRestore bool `yaml:"awaitRestore"`
}

// ExternalEtcd is an etcd that parbake does not set up.
type ExternalEtcd struct {
	// Endpoints are its client URLs.
	Endpoints []string `yaml:"endpoints"`
	// CA is the authority that signed its server certificates.
	CA PEM `yaml:"ca"`
	// Cert is the client certificate that nodes show.
	Cert PEM `yaml:"cert"`
	// Key is the key of that certificate.
	Key PEM `yaml:"key"`
}

// Kubernetes sets up the control plane and the kubelets.
type Kubernetes struct {
	NodeKubernetes `yaml:",inline"`
	// Bootstrap is kubeadm to form a cluster at boot, or none to prepare the nodes and leave joining to other tools. Default: kubeadm.
	Bootstrap Bootstrap `yaml:"bootstrap"`
	// Endpoint is the HOST:PORT of a load balancer in front of the API servers. Default: nodes try each control-plane node in turn.
	Endpoint Endpoint `yaml:"endpoint"`
	// CertSANs are further names and addresses for the API server's certificate.
	CertSANs []string `yaml:"certSANs"`
	// ProxyMode is how kube-proxy implements Services. Default: iptables.
	ProxyMode ProxyMode `yaml:"proxyMode"`
	// MaxPods is the most pods on one node. Default: 110.
	MaxPods int `yaml:"maxPods"`
	// NodePortRange is the range of NodePort Services, which nodes also reserve. Default: 30000-32767.
	NodePortRange PortRange `yaml:"nodePortRange"`
	// Manifests are YAML or JSON files that the control plane applies, in order.
	Manifests []string `yaml:"manifests"`
	// ExtraArgs are further command-line flags, as name: value.
	ExtraArgs ExtraArgs `yaml:"extraArgs"`
	// Kubelet holds fields of a KubeletConfiguration, laid over parbake's.
	Kubelet map[string]any `yaml:"kubelet"`
	// KubeProxy holds fields of a KubeProxyConfiguration, laid over parbake's.
	KubeProxy map[string]any `yaml:"kubeProxy"`
}

// ExtraArgs are further command-line flags, as name: value.
type ExtraArgs struct {
	// APIServer holds flags of kube-apiserver.
	APIServer map[string]string `yaml:"apiServer"`
	// ControllerManager holds flags of kube-controller-manager.
	ControllerManager map[string]string `yaml:"controllerManager"`
	// Scheduler holds flags of kube-scheduler.
	Scheduler map[string]string `yaml:"scheduler"`
	// Kubelet holds flags of the kubelet.
	Kubelet map[string]string `yaml:"kubelet"`
}

// Artifacts says where nodes get binaries and container images.
type Artifacts struct {
	// Mirror is the URL of a tree laid out like the cache of parbake fetch. Default: each binary's publisher.
	Mirror string `yaml:"mirror"`
	// Registries holds a mirror, credentials or an authority for each registry, by its host name.
	Registries map[string]Registry `yaml:"registries"`
}

// Registry says how to pull the images of one registry.
type Registry struct {
	// Mirror is the URL to pull from first. With a mirror, the other keys are about it.
	Mirror string `yaml:"mirror"`
	// Username is the account to pull with.
	Username Secret `yaml:"username"`
	// Password is its password.
	Password Secret `yaml:"password"`
	// CA is the private authority that signed the server's certificate.
	CA PEM `yaml:"ca"`
}

// Node returns the node or pool of that name, or nil.
func (c *Cluster) Node(name string) *Node {
	for _, n := range c.Nodes {
		if strings.EqualFold(n.Name, name) {
			return n
		}
	}
	return nil
}

// EtcdMembers returns the nodes that run etcd, sorted by name.
func (c *Cluster) EtcdMembers() []*Node { return c.etcd }

// ControlPlane returns the control-plane nodes, sorted by name.
func (c *Cluster) ControlPlane() []*Node { return c.controlPlane }

// RunsKubeadm reports whether the nodes form a Kubernetes cluster by themselves.
func (c *Cluster) RunsKubeadm() bool {
	return c.Flannel.Mode != FlannelDocker && c.Kubernetes.Bootstrap == BootstrapKubeadm
}

// APIEndpoint is where nodes reach the API server: kubernetes.endpoint, or else
// a name that each node's hosts file gives every control-plane address.
func (c *Cluster) APIEndpoint() Endpoint {
	if c.Kubernetes.Endpoint != (Endpoint{}) {
		return c.Kubernetes.Endpoint
	}
	return Endpoint{Host: "control-plane." + c.Name + ".internal", Port: APIServerPort}
}

// Source returns where a key such as dns.search is set at the top of the file.
// It is the zero Position for a default.
func (c *Cluster) Source(key string) diag.Position { return c.doc.Get(key).Pos() }

// Resolve turns a path from the cluster file into one that can be opened.
func (c *Cluster) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.Path), path)
}

// SecretsPath is where the secrets file stands: beside the cluster file.
func (c *Cluster) SecretsPath() string { return stem(c.Path) + ".secrets.yaml" }

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
