package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/yamldoc"
)

// resolveNodes gives each node and pool the cluster's settings, then those of its groups in order, then its own.
func (l *loader) resolveNodes() {
	inherited := l.inheritable()
	groups := l.groups()
	unset := unsetKeys{}
	unset.note(sharedMaps, nil, l.doc)
	unset.note(inheritedMaps, nil, l.doc)
	kubelets := newKubeletSets(l.Kubernetes.Kubelet)
	l.resolveClusterKubelet(inherited, kubelets)
	layers := slices.Collect(maps.Values(groups))
	for _, key := range []string{"nodes", "pools"} {
		var faulty []*yamldoc.Value
		for _, entry := range l.doc.Field(key).Elements() {
			if entry.Kind != yamldoc.Map {
				faulty = append(faulty, entry)
				continue
			}
			n := l.newNode(withLayers(inherited, groups, entry, unset), key == "pools")
			if problems := yamldoc.Decode(n.doc, n); len(problems) > 0 {
				faulty = append(faulty, entry)
			}
			kubelets.share(&n.Kubernetes, n.doc)
			n.complete()
			layers = append(layers, entry)
			l.Nodes = append(l.Nodes, n)
		}
		// Mistakes in inherited settings are reported already. An entry's own show when it is decoded alone.
		l.decode(&yamldoc.Value{Kind: yamldoc.List, Items: faulty}, new([]Node))
	}
	l.checkGroupNames(groups)
	l.explainClusterWideKeys(layers)
	l.warnOfUnsetKeys(unset)
}

// resolveClusterKubelet fills in the cluster's NodeKubernetes, whose keys the fields of Kubernetes hide from the
// decoder. It then equals that of a node with no settings of its own.
func (l *loader) resolveClusterKubelet(inherited *yamldoc.Value, kubelets kubeletSets) {
	k := &l.Kubernetes.NodeKubernetes
	k.MaxPods = defaultMaxPods
	_ = yamldoc.Decode(inherited.Field("kubernetes"), k) // its mistakes are reported already
	kubelets.share(k, inherited)
}

// inheritable returns the part of the file's top level that nodes take over.
func (l *loader) inheritable() *yamldoc.Value {
	top := withKeysOf[Machine](l.doc)
	if v := l.doc.Field("kubernetes"); v.IsSet() {
		kubernetes := withKeysOf[NodeKubernetes](v)
		if extraArgs := kubernetes.Field("extraArgs"); extraArgs != nil {
			kubernetes.Items[slices.Index(kubernetes.Items, extraArgs)] = withKeysOf[NodeExtraArgs](extraArgs)
		}
		top.Items = append(top.Items, kubernetes)
	}
	if v := l.doc.Field("flannel"); v.IsSet() {
		top.Items = append(top.Items, withKeysOf[NodeFlannel](v))
	}
	return top
}

// withKeysOf returns a copy of a map with only the keys that a struct takes.
func withKeysOf[T any](v *yamldoc.Value) *yamldoc.Value {
	return v.Filter(func(item *yamldoc.Value) bool { return slices.Contains(yamldoc.Keys[T](), item.Name) })
}

// groups returns the settings of each group, by its name.
func (l *loader) groups() map[string]*yamldoc.Value {
	groups := map[string]*yamldoc.Value{}
	if written := l.doc.Field("groups"); written.IsSet() && written.Kind == yamldoc.Map {
		for _, group := range written.Items {
			groups[group.Name] = group
		}
	}
	return groups
}

// withLayers lays a node's groups in order, and then its own entry, over the cluster's settings.
func withLayers(
	inherited *yamldoc.Value, groups map[string]*yamldoc.Value, entry *yamldoc.Value, unset unsetKeys,
) *yamldoc.Value {
	merged := inherited
	lay := func(layer *yamldoc.Value) {
		unset.note(inheritedMaps, merged, layer)
		merged = withLayer(merged, layer)
		keepClusterKubelet(merged, inherited)
	}
	for _, name := range entry.Field("groups").Elements() {
		if group := groups[name.Text]; group.IsSet() && group.Kind == yamldoc.Map {
			lay(group)
		}
	}
	lay(entry)
	return merged
}

// keepClusterKubelet has a kubernetes with no value, as when its one key is commented out,
// remove the inherited version and leave the cluster's kubelet settings. Merged is a fresh map.
func keepClusterKubelet(merged, inherited *yamldoc.Value) {
	emptied, clusterWide := merged.Field("kubernetes"), inherited.Field("kubernetes")
	if emptied != nil && !emptied.IsSet() && clusterWide != nil {
		kept := clusterWide.Filter(func(v *yamldoc.Value) bool { return v.Name != "version" })
		merged.Items[slices.Index(merged.Items, emptied)] = kept
	}
}

// withLayer is a merge in which the lists of Butane files add up.
func withLayer(base, over *yamldoc.Value) *yamldoc.Value {
	merged := yamldoc.Merge(base, over)
	addUpButane(merged, base, over)
	addUpButane(merged.Field("install"), base.Field("install"), over.Field("install"))
	return merged
}

func addUpButane(merged, base, over *yamldoc.Value) {
	earlier, later := base.Field("butane"), over.Field("butane")
	if !earlier.IsSet() || !later.IsSet() {
		return
	}
	sum := later.With(slices.Concat(earlier.Elements(), later.Elements()))
	sum.Kind = yamldoc.List
	// With both sides set, merged is a fresh map that no other node shares.
	merged.Items[slices.Index(merged.Items, later)] = sum
}

// newNode returns a node that holds only defaults.
func (l *loader) newNode(doc *yamldoc.Value, pool bool) *Node {
	n := &Node{Pool: pool, KeyGeneration: 1, MaxNodes: 1, cluster: l.Cluster, doc: doc}
	n.OSChannel = "stable"
	n.Arch = AMD64
	n.Kubernetes.MaxPods = defaultMaxPods
	n.Host = Host{SELinux: SELinuxPermissive, Updates: UpdatesOff}
	return n
}

// complete fills in the defaults that depend on other settings, and gives names one spelling.
func (n *Node) complete() {
	n.Name = normalDomain(n.Name)
	n.OSChannel = strings.ToLower(n.OSChannel)
	normalDomains(n.Host.NTP)
	if len(n.Roles) == 0 {
		n.Roles = []Role{RoleWorker}
	}
	n.completeLinks()
	n.completeDisks()
}

func (l *loader) checkGroupNames(groups map[string]*yamldoc.Value) {
	// A suggestion takes a comparison with every group, so a file with thousands of wrong names gets only some.
	const mostSuggestions = 50
	known := slices.Sorted(maps.Keys(groups))
	suggestions := map[string]string{}
	for _, n := range l.Nodes {
		for _, name := range n.doc.Field("groups").Elements() {
			if groups[name.Text] != nil {
				continue
			}
			if suggestions[name.Text] == "" && len(suggestions) < mostSuggestions {
				suggestions[name.Text] = yamldoc.Suggest(name.Text, known)
			}
			l.errorf(name, "", "unknown group %q; %s", name.Text, cmp.Or(suggestions[name.Text], "define it in groups"))
		}
	}
}

// assignRoles lists the control plane and the etcd members. If no node has the role etcd, the control plane gets it.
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
