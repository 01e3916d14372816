package cluster

import (
	"net/netip"
	"slices"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// Node is one machine, or a pool of them, with all that it inherits.
type Node struct {
	// Name is the host name of a node, or the name of a pool.
	Name string `yaml:"name"`
	// Roles says what the node runs.
	// If no node has the role `etcd` and `etcd.external` is not set, the control-plane nodes run etcd.
	// A pool cannot have this key. Default: worker.
	Roles []Role `yaml:"roles"`
	// IP lists the node's addresses.
	// An address with a prefix length, such as `192.0.2.11/24`, is configured statically.
	// One without is the address that you expect DHCP to give. A pool cannot have this key.
	// Default: any address from DHCP, for workers only.
	IP []Address `yaml:"ip"`
	// AccessIP is the address at which other nodes reach this one, if NAT makes that differ from `ip`.
	// A pool cannot have this key.
	AccessIP netip.Addr `yaml:"accessIP"`
	// MAC lists the MAC addresses by which network boot recognises the machine.
	// If `link.interface` is not set, a node's first MAC address also picks the network card that gets its addresses.
	MAC []MAC `yaml:"mac"`
	// Groups lists the groups whose settings apply.
	// A later group overrides an earlier one, and the entry's own settings override them all.
	Groups []string `yaml:"groups"`
	// MaxNodes is the largest number of machines that the pool will have. parbake checks
	// that the pod network has a subnet for each. Only a pool can have this key. Default: 1.
	MaxNodes int `yaml:"maxNodes"`
	// KeyGeneration is a counter that you raise to give this node or pool new credentials.
	// Its old certificates are not revoked. Default: 1.
	KeyGeneration int `yaml:"keyGeneration"`
	Settings      `yaml:",inline"`

	// Pool tells a pool from a node.
	Pool bool `yaml:"-"`

	cluster *Cluster
	doc     *yamldoc.Value
}

// Settings are what a group, a node or a pool may set.
type Settings struct {
	Machine `yaml:",inline"`
	// Kubernetes holds the Kubernetes settings that may differ between nodes.
	Kubernetes NodeKubernetes `yaml:"kubernetes"`
	// Flannel holds the flannel settings that may differ between nodes.
	Flannel NodeFlannel `yaml:"flannel"`
}

// Machine holds the settings that may stand at the top of the file, in a group, or on a node or pool.
type Machine struct {
	// OS is the operating system: `flatcar` for Flatcar Container Linux, or `fcos` for Fedora CoreOS.
	// Every node needs one.
	OS OS `yaml:"os"`
	// OSChannel is the release channel. Flatcar has `stable`, `beta`, `alpha` and `lts`.
	// Fedora CoreOS has the streams `stable`, `testing` and `next`. Default: stable.
	OSChannel string `yaml:"osChannel"`
	// OSVersion is the release of the operating system that `parbake fetch` downloads and that network boot starts.
	// While `host.updates` is off, `parbake apply` moves a running node to it.
	// Default: the channel's newest, which the lock then keeps.
	OSVersion string `yaml:"osVersion"`
	// Arch is the processor architecture. Default: amd64.
	Arch Arch `yaml:"arch"`
	// Link configures the node's own network connection, over which the overlay runs.
	Link Link `yaml:"link"`
	// Links configures further network connections, such as one for storage. Each key is a name of your choice.
	// The cluster's own traffic stays on `link`.
	Links map[string]ExtraLink `yaml:"links"`
	// Disks lists data disks to format and mount. Their contents outlive a re-image.
	Disks []Disk `yaml:"disks"`
	// Host holds settings of the operating system.
	Host Host `yaml:"host"`
	// Skip lists the parts of a node that parbake leaves alone, so that a config of your own can set them.
	Skip []Concern `yaml:"skip"`
	// Butane lists your own Butane files, which are merged over the config that parbake generates.
	// A node gets those of the top level, then those of its groups, then its own.
	Butane []string `yaml:"butane"`
	// Labels sets labels on the Kubernetes Node object.
	Labels map[string]string `yaml:"labels"`
	// Taints lists taints for the Kubernetes Node object. Write each as `KEY=VALUE:EFFECT` or `KEY:EFFECT`.
	Taints []Taint `yaml:"taints"`
	// InstallDisk is the device, such as `/dev/sda`, to which network boot and installer ISOs write the system.
	// Without it, a machine that boots from the network runs from memory.
	InstallDisk string `yaml:"installDisk"`
	// Install configures the temporary system that writes the operating system to `installDisk`.
	Install Install `yaml:"install"`
}

// NodeFlannel holds the flannel settings that may differ between nodes.
type NodeFlannel struct {
	// Interface names the network interface over which flannel sends overlay traffic.
	// Default: the one with the node's address.
	Interface string `yaml:"interface"`
	// InterfaceRegex picks that interface with a regular expression, which may match its name or its address.
	// Use it instead of `interface`.
	InterfaceRegex string `yaml:"interfaceRegex"`
}

// Host holds settings of the operating system.
type Host struct {
	// Sysctls sets kernel parameters, and overrides those that parbake sets. Set one to `null` to remove it.
	Sysctls map[string]*string `yaml:"sysctls"`
	// Modules lists kernel modules to load at boot.
	Modules []string `yaml:"modules"`
	// NTP lists the time servers, by name or address. Default: the system's own.
	NTP []string `yaml:"ntp"`
	// Timezone is the time zone, such as `Europe/Berlin`. Default: UTC.
	Timezone string `yaml:"timezone"`
	// SELinux is the mode in which SELinux runs. Default: permissive.
	SELinux SELinux `yaml:"selinux"`
	// Updates chooses whether the operating system updates itself.
	// With `reboot`, it installs updates and reboots without being asked. Default: off.
	Updates Updates `yaml:"updates"`
	// Proxy sets the web proxy for downloads, image pulls, system updates and login shells.
	Proxy Proxy `yaml:"proxy"`
	// Hosts adds entries to `/etc/hosts`. Each key is a host name, and its value is one address or a list of them.
	Hosts map[string][]netip.Addr `yaml:"hosts"`
	// CACertificates lists further certificate authorities for the system to trust.
	CACertificates []PEM `yaml:"caCertificates"`
	// KernelArguments lists arguments to add to the kernel's command line, one in each item.
	KernelArguments []string `yaml:"kernelArguments"`
	// Firewall has the node drop the connections that neither the cluster nor you have asked for.
	Firewall *Firewall `yaml:"firewall"`
}

// Proxy is a web proxy.
type Proxy struct {
	// HTTP is the URL of the proxy for plain HTTP requests.
	HTTP Secret `yaml:"http"`
	// HTTPS is the URL of the proxy for HTTPS requests.
	HTTPS Secret `yaml:"https"`
	// NoProxy lists further hosts, domains and networks that nodes reach without the proxy.
	// The cluster's own names and networks are always reached directly.
	NoProxy []string `yaml:"noProxy"`
}

// IsSet reports whether any request goes through a proxy.
func (p Proxy) IsSet() bool { return p.HTTP.IsSet() || p.HTTPS.IsSet() }

// Install sets up the temporary system that installs a node to disk.
type Install struct {
	// KernelArguments lists arguments to add to the installer's kernel command line.
	KernelArguments []string `yaml:"kernelArguments"`
	// Butane lists Butane files to merge into the installer's config.
	// The installer gets those of the top level, then those of the node's groups, then the node's own.
	Butane []string `yaml:"butane"`
}

// Has reports whether the node has a role.
func (n *Node) Has(role Role) bool { return slices.Contains(n.Roles, role) }

// Skips reports whether parbake leaves a concern of this node alone.
func (n *Node) Skips(concern Concern) bool { return slices.Contains(n.Skip, concern) }

// RunsContainers reports whether the node does more than hold etcd.
func (n *Node) RunsContainers() bool { return n.Has(RoleWorker) || n.Has(RoleControlPlane) }

// RunsDocker reports whether the node is a Docker host on the overlay.
func (n *Node) RunsDocker() bool {
	return n.RunsContainers() && n.cluster.Flannel.Mode == FlannelDocker
}

// InKubernetes reports whether the node is, or is prepared to be, a Kubernetes node.
func (n *Node) InKubernetes() bool { return n.RunsContainers() && !n.RunsDocker() }

// RunsKubelet reports whether the node has a kubelet, in a cluster or alone.
func (n *Node) RunsKubelet() bool {
	return n.InKubernetes() || (n.RunsDocker() && n.cluster.Flannel.RunAs == RunAsStaticPod)
}

// RunsFlannel reports whether the node is on flannel's overlay.
func (n *Node) RunsFlannel() bool { return n.RunsContainers() && n.cluster.Flannel.Mode != FlannelNone }

// IPv4 returns the node's first IPv4 address, which is invalid if it declares none.
func (n *Node) IPv4() netip.Addr { return n.firstAddress(netip.Addr.Is4) }

// IPv6 returns the node's first IPv6 address, which is invalid if it declares none.
func (n *Node) IPv6() netip.Addr { return n.firstAddress(netip.Addr.Is6) }

func (n *Node) firstAddress(inFamily func(netip.Addr) bool) netip.Addr {
	for _, ip := range n.IP {
		if inFamily(ip.Addr) {
			return ip.Addr
		}
	}
	return netip.Addr{}
}

// Address returns the address that the node's services bind: IPv4 if it has one.
func (n *Node) Address() netip.Addr {
	if v4 := n.IPv4(); v4.IsValid() {
		return v4
	}
	return n.IPv6()
}

// AccessAddress returns the address that peers dial.
func (n *Node) AccessAddress() netip.Addr {
	if n.AccessIP.IsValid() {
		return n.AccessIP
	}
	return n.Address()
}

// StaticAddresses returns the addresses that are not left to DHCP, with their prefix lengths.
func (n *Node) StaticAddresses() []netip.Prefix { return n.FirstConnection().StaticAddresses() }

// Gateways returns the gateways of the address families in which the node has a static address.
func (n *Node) Gateways() []netip.Addr { return n.FirstConnection().Gateways() }

func (n *Node) hasStatic(v4 bool) bool { return n.FirstConnection().hasStatic(v4) }

// Source returns where the value that the node has for a key, such as link.mtu
// or dns.search, was set. It is the zero Position for a default.
func (n *Node) Source(key string) diag.Position {
	if v := n.doc.Get(key); v != nil {
		return v.Pos()
	}
	return n.cluster.Source(key)
}
