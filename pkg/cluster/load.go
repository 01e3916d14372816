package cluster

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/diag"
)

// Load reads a cluster file and the lock beside it. It returns every problem
// that it finds, and a nil Cluster if any of them is an error.
func Load(path string) (*Cluster, diag.List) {
	data, err := yamldoc.ReadFile(path)
	if err != nil {
		var problems diag.List
		problems.Errorf(diag.Position{File: path}, "", "%v", err)
		return nil, problems
	}
	return Parse(path, data)
}

// Parse is Load for a cluster file that is already in memory. The lock and the
// files that it names are still read from beside path.
func Parse(path string, data []byte) (*Cluster, diag.List) {
	doc, problems := yamldoc.Parse(path, data)
	if doc == nil {
		return nil, problems
	}
	if wrongVersion := yamldoc.CheckVersion(doc, "cluster file", FormatVersion); wrongVersion != nil {
		return nil, wrongVersion
	}
	lock, lockProblems := readLock(stem(path) + ".lock")
	l := newLoader(&Cluster{Path: path, Lock: lock, doc: doc})
	l.problems = append(l.problems, slices.Concat(problems, lockProblems)...)
	l.load()
	return l.result()
}

func (l *loader) result() (*Cluster, diag.List) {
	l.problems = l.problems.Silenced(l.Silence).Sorted()
	if l.problems.HasErrors() {
		return nil, l.problems
	}
	return l.Cluster, l.problems
}

// loader is a Cluster while it is being put together and checked.
type loader struct {
	*Cluster
	problems diag.List
	// failed holds the values that already have an error, so that one mistake makes one message.
	failed map[diag.Position]bool
	// reported holds the errors so far, so that an inherited mistake is not repeated for each node.
	reported map[reportedError]bool
}

func newLoader(c *Cluster) *loader {
	return &loader{Cluster: c, failed: map[diag.Position]bool{}, reported: map[reportedError]bool{}}
}

func (l *loader) load() {
	// Anchors need somewhere to stand: keys that start with x- are the user's own.
	l.doc = l.doc.Filter(func(v *yamldoc.Value) bool { return !strings.HasPrefix(v.Name, "x-") })
	if !l.withinNodeLimit() {
		return
	}
	l.markFailed(l.problems)
	top := file{Shared: defaults()}
	l.decode(l.doc.Filter(func(v *yamldoc.Value) bool { return v.Name != "nodes" && v.Name != "pools" }), &top)
	l.Shared = top.Shared
	l.completeShared()
	l.resolveNodes()
	l.assignRoles()
	// The other checks would misjudge a file whose mode could not be read.
	if l.failed[l.Source("flannel.mode")] || l.failed[l.Source("kubernetes.bootstrap")] {
		return
	}
	l.chooseVersions()
	l.check()
}

// decode fills out, and reports the values that do not fit it.
func (l *loader) decode(doc *yamldoc.Value, out any) {
	problems := yamldoc.Decode(doc, out)
	l.problems = append(l.problems, problems...)
	l.markFailed(problems)
}

func (l *loader) withinNodeLimit() bool {
	count := len(l.doc.Field("nodes").Elements()) + len(l.doc.Field("pools").Elements())
	if count > MaxNodes {
		l.errorf(l.doc, "nodes",
			"%d nodes and pools pass the limit of %d; split the fleet into several clusters", count, MaxNodes)
	}
	return count <= MaxNodes
}

func defaults() Shared {
	return Shared{
		Network: Network{
			Pods:       netip.MustParsePrefix("10.233.64.0/18"),
			Services:   netip.MustParsePrefix("10.233.0.0/18"),
			NodePrefix: 24,
		},
		DNS:     DNS{Domain: "cluster.local", Ndots: 2, Timeout: 2, Attempts: 2},
		Flannel: Flannel{Mode: FlannelCNI, Backend: VXLAN, VNI: 1, ChecksumOffload: true, RunAs: RunAsService},
		Kubernetes: Kubernetes{
			Bootstrap:     BootstrapKubeadm,
			ProxyMode:     ProxyIPTables,
			Hardening:     HardeningNone,
			MaxPods:       defaultMaxPods,
			NodePortRange: PortRange{First: 30000, Last: 32767},
		},
	}
}

var defaultFlannelPorts = map[Backend]int{VXLAN: 8472, WireGuard: 51820}

// completeShared fills in the defaults that depend on other settings, and gives names one spelling.
func (l *loader) completeShared() {
	l.Name = strings.ToLower(l.Name)
	l.DNS.Domain = normalDomain(l.DNS.Domain)
	normalDomains(l.DNS.Search)
	normalDomains(l.Kubernetes.CertSANs)
	for i, name := range l.Silence {
		l.Silence[i] = strings.ToLower(name)
	}
	l.Artifacts.Mirror = strings.TrimRight(l.Artifacts.Mirror, "/")
	l.Flannel.EtcdPrefix = cmp.Or(strings.TrimRight(l.Flannel.EtcdPrefix, "/"), "/"+l.Name+"/network")
	if !l.doc.Get("flannel.port").IsSet() {
		l.Flannel.Port = defaultFlannelPorts[l.Flannel.Backend]
	}
	l.completeVIP()
	l.completeHardening()
	l.completeAudit()
	l.completeOIDC()
	l.completeBackup()
	n := &l.Network
	if n.PodsV6.IsValid() || n.ServicesV6.IsValid() || n.NodePrefixV6 != 0 {
		n.PodsV6 = cmp.Or(n.PodsV6, netip.MustParsePrefix("fd85:ee78:d8a6:8607::1:0/112"))
		n.ServicesV6 = cmp.Or(n.ServicesV6, netip.MustParsePrefix("fd85:ee78:d8a6:8607::1000/116"))
		n.NodePrefixV6 = cmp.Or(n.NodePrefixV6, n.PodsV6.Bits()+8)
	}
}

func normalDomains(names []string) {
	for i, name := range names {
		names[i] = normalDomain(name)
	}
}
