package cluster

import (
	"net/netip"
	"slices"
	"strconv"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// Node is one machine, or a pool of them, with all that it inherits.
type Node struct {
	// Name is the host name of a node, or the name of a pool.
	Name string `yaml:"name"`
	// Roles says what the node runs. If no node has etcd, the control plane carries it. Not for pools. Default: worker.
	Roles []Role `yaml:"roles"`
	// IP holds the node's addresses. One with a prefix length is set statically; a bare one is what DHCP will give. Not for pools.
	IP []Address `yaml:"ip"`
	// AccessIP is the address that peers dial, where NAT makes it differ from ip. Not for pools.
	AccessIP netip.Addr `yaml:"accessIP"`
	// MAC holds the hardware addresses by which network boot knows the machine. A node's first also picks its link if link.interface is not set.
	MAC []MAC `yaml:"mac"`
	// Groups names the groups whose settings apply, later over earlier.
	Groups []string `yaml:"groups"`
	// MaxNodes is the most machines that a pool will have, for checking the pod network's size. Only for pools. Default: 1.
	MaxNodes int `yaml:"maxNodes"`
	// KeyGeneration is raised to replace the credentials of this node or pool. Default: 1.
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
	// OS is the operating system.
	OS OS `yaml:"os"`
	// OSChannel is Flatcar's channel (stable, beta, alpha, lts) or Fedora CoreOS's stream (stable, testing, next). Default: stable.
	OSChannel string `yaml:"osChannel"`
	// OSVersion is the release that fetch downloads and network boot starts. Default: the channel's newest.
	OSVersion string `yaml:"osVersion"`
	// Arch is the processor architecture. Default: amd64.
	Arch Arch `yaml:"arch"`
	// Link describes the network under the overlay.
	Link Link `yaml:"link"`
	// Host holds settings of the operating system.
	Host Host `yaml:"host"`
	// Skip names the concerns that parbake leaves alone.
	Skip []Concern `yaml:"skip"`
	// Butane lists Butane files to merge last. The lists of the cluster, the groups and the node add up.
	Butane []string `yaml:"butane"`
	// Labels are the labels of the Kubernetes node.
	Labels map[string]string `yaml:"labels"`
	// Taints are the taints of the Kubernetes node, each written KEY=VALUE:EFFECT or KEY:EFFECT.
	Taints []Taint `yaml:"taints"`
	// InstallDisk is the device that network boot and installer ISOs write the system to. Default: run from memory.
	InstallDisk string `yaml:"installDisk"`
	// Install sets up the temporary system that installs to installDisk.
	Install Install `yaml:"install"`
}

// NodeKubernetes holds the Kubernetes settings that may differ between nodes.
type NodeKubernetes struct {
	// Version is the Kubernetes release, such as 1.37.3. With only a minor, such as 1.37, the lock holds the patch. Default: the one in the lock.
	Version Version `yaml:"version"`
}

// NodeFlannel holds the flannel settings that may differ between nodes.
type NodeFlannel struct {
	// Interface is the link that carries the overlay. Default: the one with the node's address.
	Interface string `yaml:"interface"`
	// InterfaceRegex picks that link by a regular expression on its name or address.
	InterfaceRegex string `yaml:"interfaceRegex"`
}

// Link describes the network under the overlay.
type Link struct {
	// Interface is the name of the network card. Default: the one with the node's first mac.
	Interface string `yaml:"interface"`
	// Gateway holds the default gateways of static addresses, one for each address family.
	Gateway []netip.Addr `yaml:"gateway"`
	// MTU is the link's MTU, the same on every node of the overlay. Default: the link's own.
	MTU int `yaml:"mtu"`
	// Bond joins several cards into the link bond0.
	Bond *Bond `yaml:"bond"`
	// VLAN is the id of a tagged VLAN on the card or the bond, which then holds the addresses.
	VLAN int `yaml:"vlan"`
	// Routes are further static routes.
	Routes []Route `yaml:"routes"`
}

// Bond joins several network cards into one link.
type Bond struct {
	// Members are the cards, each by name or by MAC address. Default: the node's mac list.
	Members []string `yaml:"members"`
	// Mode is the bonding mode. Default: active-backup.
	Mode BondMode `yaml:"mode"`
}

// Route is a static route.
type Route struct {
	// To is the destination network.
	To netip.Prefix `yaml:"to"`
	// Via is the next hop. Default: the destination is on the link.
	Via netip.Addr `yaml:"via"`
	// Metric ranks routes to one destination; the lowest wins.
	Metric int `yaml:"metric"`
}

// Host holds settings of the operating system.
type Host struct {
	// Sysctls are kernel parameters, laid over parbake's own. A null removes one.
	Sysctls map[string]*string `yaml:"sysctls"`
	// Modules are kernel modules to load at boot.
	Modules []string `yaml:"modules"`
	// NTP lists time servers. Default: the system's own.
	NTP []string `yaml:"ntp"`
	// Timezone is a zone such as Europe/Berlin. Default: UTC.
	Timezone string `yaml:"timezone"`
	// SELinux is the SELinux mode. Default: permissive.
	SELinux SELinux `yaml:"selinux"`
	// Updates is off, or reboot to let the system update and reboot by itself. Default: off.
	Updates Updates `yaml:"updates"`
	// Proxy is the web proxy for downloads, image pulls, system updates and login shells.
	Proxy Proxy `yaml:"proxy"`
	// Hosts holds entries of /etc/hosts, as name: address or name: [addresses].
	Hosts map[string][]netip.Addr `yaml:"hosts"`
	// CACertificates are further authorities that the system trusts.
	CACertificates []PEM `yaml:"caCertificates"`
	// KernelArguments are added to the kernel's command line.
	KernelArguments []string `yaml:"kernelArguments"`
}

// Proxy is a web proxy.
type Proxy struct {
	// HTTP is the URL of the proxy for http:// requests.
	HTTP Secret `yaml:"http"`
	// HTTPS is the URL of the proxy for https:// requests.
	HTTPS Secret `yaml:"https"`
	// NoProxy lists further hosts, domains and networks to reach directly. The cluster's own are always exempt.
	NoProxy []string `yaml:"noProxy"`
}

// IsSet reports whether any request goes through a proxy.
func (p Proxy) IsSet() bool { return p.HTTP.IsSet() || p.HTTPS.IsSet() }

// Install sets up the temporary system that installs a node to disk.
type Install struct {
	// KernelArguments are added to the installer's kernel command line.
	KernelArguments []string `yaml:"kernelArguments"`
	// Butane lists Butane files to merge into the installer's config. The lists add up.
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
func (n *Node) StaticAddresses() []netip.Prefix {
	var static []netip.Prefix
	for _, ip := range n.IP {
		if ip.IsStatic() {
			static = append(static, ip.Prefix())
		}
	}
	return static
}

// Gateways returns the gateways of the address families in which the node has a static address.
func (n *Node) Gateways() []netip.Addr {
	unused := func(gateway netip.Addr) bool { return !n.hasStatic(gateway.Is4()) }
	return slices.DeleteFunc(slices.Clone(n.Link.Gateway), unused)
}

func (n *Node) hasStatic(v4 bool) bool {
	return slices.ContainsFunc(n.IP, func(ip Address) bool { return ip.IsStatic() && ip.Addr.Is4() == v4 })
}

// BondName is the name of the link that link.bond makes.
const BondName = "bond0"

// LinkName returns the name of the link that holds the node's addresses, or ""
// if that is a card known only by its MAC address, or not known at all.
func (n *Node) LinkName() string {
	switch {
	case n.Link.VLAN != 0:
		return "vlan" + strconv.Itoa(n.Link.VLAN)
	case n.Link.Bond != nil:
		return BondName
	}
	return n.Link.Interface
}

// Source returns where the value that the node has for a key, such as link.mtu
// or dns.search, was set. It is the zero Position for a default.
func (n *Node) Source(key string) diag.Position {
	if v := n.doc.Get(key); v != nil {
		return v.Pos()
	}
	return n.cluster.Source(key)
}
