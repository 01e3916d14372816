package cluster

// OS is an operating system.
type OS string

// The operating systems.
const (
	Flatcar      OS = "flatcar"
	FedoraCoreOS OS = "fcos"
)

// Values lists the valid values.
func (OS) Values() []string { return names(Flatcar, FedoraCoreOS) }

// Arch is a processor architecture, by Go's name for it.
type Arch string

// The architectures.
const (
	AMD64 Arch = "amd64"
	ARM64 Arch = "arm64"
)

// Values lists the valid values.
func (Arch) Values() []string { return names(AMD64, ARM64) }

// Role is a job that a node does.
type Role string

// The roles.
const (
	RoleControlPlane Role = "control-plane"
	RoleEtcd         Role = "etcd"
	RoleWorker       Role = "worker"
)

// Values lists the valid values.
func (Role) Values() []string { return names(RoleControlPlane, RoleEtcd, RoleWorker) }

// Concern is a part of a node that parbake can be told to leave alone.
type Concern string

// The concerns that can be skipped.
const (
	ConcernHostname Concern = "hostname"
	ConcernUsers    Concern = "users"
	ConcernNetwork  Concern = "network"
	ConcernDNS      Concern = "dns"
	ConcernTime     Concern = "time"
	ConcernUpdates  Concern = "updates"
)

// Values lists the valid values.
func (Concern) Values() []string {
	return names(ConcernHostname, ConcernUsers, ConcernNetwork, ConcernDNS, ConcernTime, ConcernUpdates)
}

// FlannelMode chooses between flannel's designs.
type FlannelMode string

// The modes.
const (
	FlannelCNI    FlannelMode = "cni"
	FlannelDocker FlannelMode = "docker"
	FlannelNone   FlannelMode = "none"
)

// Values lists the valid values.
func (FlannelMode) Values() []string { return names(FlannelCNI, FlannelDocker, FlannelNone) }

// Backend is how flannel carries packets between nodes.
type Backend string

// The backends.
const (
	VXLAN     Backend = "vxlan"
	HostGW    Backend = "host-gw"
	WireGuard Backend = "wireguard"
)

// Values lists the valid values.
func (Backend) Values() []string { return names(VXLAN, HostGW, WireGuard) }

// RunAs is how flanneld runs in docker mode.
type RunAs string

// The ways to run flanneld.
const (
	RunAsService   RunAs = "service"
	RunAsStaticPod RunAs = "static-pod"
)

// Values lists the valid values.
func (RunAs) Values() []string { return names(RunAsService, RunAsStaticPod) }

// Bootstrap is who forms the Kubernetes cluster.
type Bootstrap string

// The ways to bootstrap.
const (
	BootstrapKubeadm Bootstrap = "kubeadm"
	BootstrapNone    Bootstrap = "none"
)

// Values lists the valid values.
func (Bootstrap) Values() []string { return names(BootstrapKubeadm, BootstrapNone) }

// ProxyMode is how kube-proxy implements Services.
type ProxyMode string

// The proxy modes.
const (
	ProxyIPTables ProxyMode = "iptables"
	ProxyIPVS     ProxyMode = "ipvs"
	ProxyNFTables ProxyMode = "nftables"
	ProxyNone     ProxyMode = "none"
)

// Values lists the valid values.
func (ProxyMode) Values() []string { return names(ProxyIPTables, ProxyIPVS, ProxyNFTables, ProxyNone) }

// BondMode is how a bond spreads traffic over its members.
type BondMode string

// The bonding modes.
const (
	BondActiveBackup BondMode = "active-backup"
	BondLACP         BondMode = "802.3ad"
)

// Values lists the valid values.
func (BondMode) Values() []string { return names(BondActiveBackup, BondLACP) }

// SELinux is a mode of SELinux. Neither system supports disabling it.
type SELinux string

// The SELinux modes.
const (
	SELinuxPermissive SELinux = "permissive"
	SELinuxEnforcing  SELinux = "enforcing"
)

// Values lists the valid values.
func (SELinux) Values() []string { return names(SELinuxPermissive, SELinuxEnforcing) }

// Updates is the policy for updates of the operating system.
type Updates string

// The update policies.
const (
	UpdatesOff    Updates = "off"
	UpdatesReboot Updates = "reboot"
)

// Values lists the valid values.
func (Updates) Values() []string { return names(UpdatesOff, UpdatesReboot) }

func names[T ~string](values ...T) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = string(v)
	}
	return texts
}
