package cluster

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strconv"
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
	if l.problems = l.problems.Sorted(); l.problems.HasErrors() {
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
	told   map[complaint]bool
}

type complaint struct {
	at     diag.Position
	format string
}

func newLoader(c *Cluster) *loader {
	return &loader{Cluster: c, failed: map[diag.Position]bool{}, told: map[complaint]bool{}}
}

func (l *loader) load() {
	// Anchors need somewhere to stand: keys that start with x- are the user's own.
	l.doc = l.doc.Filter(func(v *yamldoc.Value) bool { return !strings.HasPrefix(v.Name, "x-") })
	if !l.withinNodeLimit() {
		return
	}
	written := file{Shared: defaults()}
	l.problems = append(l.problems, yamldoc.Decode(l.doc, &written)...)
	for _, p := range l.problems {
		l.failed[p.Position] = p.Line > 0
	}
	l.Shared = written.Shared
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

func (l *loader) withinNodeLimit() bool {
	count := len(l.doc.Field("nodes").Elements()) + len(l.doc.Field("pools").Elements())
	if count > MaxNodes {
		l.errorf(l.doc, "nodes", "%d nodes and pools pass the limit of %d; split the fleet into several clusters", count, MaxNodes)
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
			Bootstrap: BootstrapKubeadm, ProxyMode: ProxyIPTables, MaxPods: 110, NodePortRange: PortRange{30000, 32767},
		},
	}
}

// completeShared fills in the defaults that depend on other settings, and gives names one spelling.
func (l *loader) completeShared() {
	l.Name = strings.ToLower(l.Name)
	l.DNS.Domain = normalDomain(l.DNS.Domain)
	normalDomains(l.DNS.Search)
	normalDomains(l.Kubernetes.CertSANs)
	l.Artifacts.Mirror = strings.TrimRight(l.Artifacts.Mirror, "/")
	l.Flannel.EtcdPrefix = cmp.Or(strings.TrimRight(l.Flannel.EtcdPrefix, "/"), "/"+l.Name+"/network")
	if !l.doc.Get("flannel.port").IsSet() {
		l.Flannel.Port = map[Backend]int{VXLAN: 8472, WireGuard: 51820}[l.Flannel.Backend]
	}
	if n := &l.Network; n.PodsV6.IsValid() || n.ServicesV6.IsValid() || n.NodePrefixV6 != 0 {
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

func (l *loader) resolveNodes() {
	inherited := l.inheritable()
	groups := map[string]*yamldoc.Value{}
	if written := l.doc.Field("groups"); written.IsSet() && written.Kind == yamldoc.Map {
		for _, group := range written.Items {
			groups[group.Name] = group
		}
	}
	for _, key := range []string{"nodes", "pools"} {
		for _, entry := range l.doc.Field(key).Elements() {
			if entry.Kind == yamldoc.Map {
				l.Nodes = append(l.Nodes, l.resolve(l.layers(inherited, groups, entry), key == "pools"))
			}
		}
	}
}

// inheritable returns the part of the file's top level that nodes take over.
func (l *loader) inheritable() *yamldoc.Value {
	among := func(keys []string) func(*yamldoc.Value) bool {
		return func(v *yamldoc.Value) bool { return slices.Contains(keys, v.Name) }
	}
	top := l.doc.Filter(among(yamldoc.Keys[Machine]()))
	if v := l.doc.Field("kubernetes"); v.IsSet() {
		top.Items = append(top.Items, v.Filter(among(yamldoc.Keys[NodeKubernetes]())))
	}
	if v := l.doc.Field("flannel"); v.IsSet() {
		top.Items = append(top.Items, v.Filter(among(yamldoc.Keys[NodeFlannel]())))
	}
	return top
}

// layers merges the cluster's settings, a node's groups in order, and the node's own entry.
func (l *loader) layers(merged *yamldoc.Value, groups map[string]*yamldoc.Value, entry *yamldoc.Value) *yamldoc.Value {
	for _, name := range entry.Field("groups").Elements() {
		group, ok := groups[name.Text]
		if !ok {
			l.errorf(name, "", "unknown group %q; %s", name.Text, yamldoc.Suggest(name.Text, slices.Sorted(maps.Keys(groups))))
		} else if group.Kind == yamldoc.Map {
			merged = layer(merged, group)
		}
	}
	return layer(merged, entry)
}

// layer is a merge in which the lists of Butane files add up.
func layer(base, over *yamldoc.Value) *yamldoc.Value {
	merged := yamldoc.Merge(base, over)
	for _, key := range []string{"butane", "install.butane"} {
		if earlier, later := base.Get(key), over.Get(key); earlier.IsSet() && later.IsSet() {
			// With both sides set, Merge has made a fresh map above the key.
			parent := merged.Get(strings.TrimSuffix(strings.TrimSuffix(key, "butane"), "."))
			sum := later.With(slices.Concat(earlier.Elements(), later.Elements()))
			sum.Kind = yamldoc.List
			parent.Items[slices.Index(parent.Items, later)] = sum
		}
	}
	return merged
}

func (l *loader) resolve(doc *yamldoc.Value, pool bool) *Node {
	n := &Node{Pool: pool, KeyGeneration: 1, MaxNodes: 1, cluster: l.Cluster, doc: doc}
	n.OSChannel, n.Arch = "stable", AMD64
	n.Host = Host{SELinux: SELinuxPermissive, Updates: UpdatesOff}
	// Every layer was decoded where it is written, so these problems are known.
	_ = yamldoc.Decode(doc, n)

	n.Name, n.OSChannel = normalDomain(n.Name), strings.ToLower(n.OSChannel)
	normalDomains(n.Host.NTP)
	if len(n.Roles) == 0 {
		n.Roles = []Role{RoleWorker}
	}
	if bond := n.Link.Bond; bond != nil {
		bond.Mode = cmp.Or(bond.Mode, BondActiveBackup)
		for i, member := range bond.Members {
			if mac := (MAC{}); mac.UnmarshalText([]byte(member)) == nil {
				bond.Members[i] = mac.String()
			}
		}
		if len(bond.Members) == 0 && !pool {
			for _, mac := range n.MAC {
				bond.Members = append(bond.Members, mac.String())
			}
		}
	}
	return n
}

func (l *loader) assignRoles() {
	explicitEtcd := slices.ContainsFunc(l.Nodes, func(n *Node) bool { return n.Has(RoleEtcd) })
	for _, n := range l.Nodes {
		if n.Has(RoleControlPlane) {
			l.controlPlane = append(l.controlPlane, n)
			if !explicitEtcd && l.Etcd.External == nil {
				n.Roles = append(n.Roles, RoleEtcd)
			}
		}
		if n.Has(RoleEtcd) {
			l.etcd = append(l.etcd, n)
		}
	}
	// Sorted, so that moving a line in the file changes no config.
	byName := func(a, b *Node) int { return strings.Compare(a.Name, b.Name) }
	slices.SortStableFunc(l.etcd, byName)
	slices.SortStableFunc(l.controlPlane, byName)
}

// errorf reports at the value of key, or at the nearest one above it if the key is not written.
func (l *loader) errorf(doc *yamldoc.Value, key, format string, args ...any) {
	at, path := locate(doc, key)
	// An inherited mistake is told once, though its message may name each node.
	if told := (complaint{at, format}); !l.failed[at] && !l.told[told] {
		l.told[told] = true
		l.problems.Errorf(at, path, format, args...)
	}
}

func (l *loader) warnf(doc *yamldoc.Value, key, format string, args ...any) {
	at, path := locate(doc, key)
	l.problems.Warnf(at, path, format, args...)
}

// keyErrorf reports at the key itself, for maps whose keys are the user's.
func (l *loader) keyErrorf(doc *yamldoc.Value, key, format string, args ...any) {
	v := doc.Nearest(key)
	l.problems.Errorf(v.KeyPos(), v.Path, format, args...)
}

func locate(doc *yamldoc.Value, key string) (diag.Position, string) {
	v := doc.Nearest(key)
	return v.Pos(), v.Path
}

// item is the key of a list's element.
func item(key string, i int) string { return key + "." + strconv.Itoa(i) }
