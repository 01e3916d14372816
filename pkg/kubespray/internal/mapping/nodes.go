package mapping

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/kubespray/internal/draft"
	"github.com/parbake/parbake/pkg/kubespray/internal/inventory"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

// AddDerivedGroups does what Kubespray's playbooks do first: it gives the hosts
// of the old group names the new ones too, and makes k8s_cluster of its parts.
func AddDerivedGroups(inv *inventory.Inventory) {
	inv.Join("kube_control_plane", "kube-master")
	inv.Join("kube_node", "kube-node")
	inv.Join("calico_rr", "calico-rr")
	inv.Join("k8s_cluster", "k8s-cluster", "kube_control_plane", "kube_node", "calico_rr")
}

// member is a host that becomes a node.
type member struct {
	*inventory.Host
	roles        []any
	inKubernetes bool
}

func newMember(host *inventory.Host) member {
	in := func(name string) bool {
		return slices.ContainsFunc(host.Profile.Groups, func(g *inventory.Group) bool { return g.Name == name })
	}
	n := member{Host: host, inKubernetes: in("k8s_cluster")}
	if in("kube_control_plane") {
		n.roles = append(n.roles, string(cluster.RoleControlPlane))
	}
	if in("etcd") {
		n.roles = append(n.roles, string(cluster.RoleEtcd))
	}
	// Kubespray joins every host of k8s_cluster, whether or not it is in kube_node.
	if in("kube_node") || (n.inKubernetes && !in("kube_control_plane")) {
		n.roles = append(n.roles, string(cluster.RoleWorker))
	}
	return n
}

func (n member) isControlPlane() bool { return n.roles[0] == string(cluster.RoleControlPlane) }
func (n member) isPlainWorker() bool  { return n.roles[0] == string(cluster.RoleWorker) }

func (m *Mapper) findMembers() bool {
	var outside []string
	for _, host := range m.inv.Hosts {
		n := newMember(host)
		if n.roles == nil {
			outside = append(outside, host.Name)
			continue
		}
		if slices.Contains([]string{"kube_control_plane", "kube_node", "kube-master", "kube-node"}, host.Name) {
			m.Refusals.Errorf(host.Pos, "", "%s is a group, but is listed as a host; "+
				"put it in a section whose name ends in :children", host.Name)
		}
		m.members = append(m.members, n)
		if n.inKubernetes {
			m.kubelets = append(m.kubelets, host)
		}
	}
	switch {
	case len(m.members) == 0:
		m.Refusals.Errorf(m.Draft.Pos, "",
			"no host is in kube_control_plane, kube_node or etcd (or kube-master or kube-node); "+
				"list the hosts under those groups")
		return false
	case len(m.members) > cluster.MaxNodes:
		m.Refusals.Errorf(m.members[cluster.MaxNodes].Pos, "",
			"the cluster has %d hosts, and the limit is %d; split it", len(m.members), cluster.MaxNodes)
		return false
	case outside != nil:
		m.note("Left out, being in none of the cluster's groups: %s.", abridged(outside))
	}
	m.primary = slices.Concat(m.inv.Members("kube_control_plane"), m.kubelets, []*inventory.Host{m.members[0].Host})[0]
	return true
}

func abridged(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

const maxNodeSettings = 2_000_000

func (m *Mapper) nodes() {
	substitutes := m.substituteAddresses()
	sections := m.hostSections()
	var adopted, without []string
	for _, n := range m.members {
		ip := cmp.Or(substitutes[n.Host], m.on(n.Host, "ip"))
		addr := m.address(ip)
		if !addr.IsValid() && n.isPlainWorker() {
			without = append(without, n.Name)
		} else if ip.Name != "ip" {
			adopted = append(adopted, n.Name)
		}
		node := &draft.Node{Pos: n.Pos, ControlPlane: n.isControlPlane(), EtcdOnly: !n.inKubernetes}
		node.Identity = present(m.nodeName(n), roles(n), m.ipSetting(n, ip, addr), m.accessSetting(n, addr))
		m.addToNode(node, n, sections)
		m.Draft.Nodes = append(m.Draft.Nodes, node)
	}
	if adopted != nil {
		m.note("With no ip, the address that Ansible connects to was taken: %s. "+
			"Check that it is the machine's own.", abridged(adopted))
	}
	if without != nil {
		m.note("No address is known for %s. A worker needs none.", abridged(without))
	}
}

// addToNode gives a node its settings, until the fleet has more than any real one.
func (m *Mapper) addToNode(node *draft.Node, n member, sections []*section) {
	for _, s := range sections {
		if m.nodeSettings > maxNodeSettings {
			return
		}
		settings := s.settingsOf(m, n)
		node.Settings = append(node.Settings, settings...)
		m.nodeSettings += len(settings)
		if m.nodeSettings > maxNodeSettings {
			m.Refusals.Errorf(n.Pos, "",
				"the nodes have more than %d labels, sysctls and other settings between them", maxNodeSettings)
		}
	}
}

func present(settings ...*draft.Setting) []*draft.Setting {
	return slices.DeleteFunc(settings, func(s *draft.Setting) bool { return s == nil })
}

func roles(n member) *draft.Setting {
	if n.isPlainWorker() {
		return nil
	}
	return &draft.Setting{Key: []string{"roles"}, Value: n.roles}
}

func (m *Mapper) nodeName(n member) *draft.Setting {
	override := m.on(n.Host, "kube_override_hostname")
	if name := m.text(override); name != "" && name != n.Name {
		return m.setting("name", name, override)
	}
	m.notNeeded(override, "the node has the inventory's name for it")
	return &draft.Setting{Key: []string{"name"}, Value: n.Name}
}

// substituteAddresses finds a variable to stand in for each missing ip. An address
// that several hosts have is a forwarded port, and belongs to none of them.
func (m *Mapper) substituteAddresses() map[*inventory.Host]*vars.Value {
	substitutes := map[*inventory.Host]*vars.Value{}
	users := map[string]int{}
	for _, n := range m.members {
		if ip, err := m.resolver.Get(n.Host, "ip"); ip != nil && (err != nil || !isEmpty(ip.Data)) {
			text, _ := ip.Data.(string)
			users[text]++
			continue
		}
		for _, v := range m.connectionAddresses(n) {
			text, _ := v.Data.(string)
			if addr, err := netip.ParseAddr(text); err == nil && addr.IsGlobalUnicast() && !v.Secret {
				substitutes[n.Host] = v
				users[text]++
				break
			}
		}
	}
	for host, v := range substitutes {
		if users[m.text(v)] > 1 {
			delete(substitutes, host)
		}
	}
	return substitutes
}

// connectionAddresses lists the candidates for a missing ip, best first. One
// that cannot be evaluated is no reason to refuse: it was meant for SSH.
func (m *Mapper) connectionAddresses(n member) []*vars.Value {
	var candidates []*vars.Value
	for _, name := range []string{"ansible_ssh_host", "ansible_host", "access_ip"} {
		if m.inv.Lookup(n.Host, name) != nil {
			if v, err := m.resolver.Get(n.Host, name); err == nil {
				candidates = append(candidates, v)
			}
		}
	}
	return append(candidates, &vars.Value{Name: "inventory_hostname", Data: n.Name})
}

func (m *Mapper) ipSetting(n member, ip *vars.Value, addr netip.Addr) *draft.Setting {
	var addresses []any
	var from []*vars.Value
	if addr.IsValid() {
		addresses = append(addresses, addr.String())
		from = append(from, ip)
	}
	if m.dualStack {
		ip6 := m.on(n.Host, "ip6")
		if addr6 := m.address(ip6); addr6.IsValid() && addr6 != addr {
			addresses = append(addresses, addr6.String())
			from = append(from, ip6)
		}
		if access := m.on(n.Host, "access_ip6"); m.address(access) == m.address(ip6) {
			m.notNeeded(access, "the same as the node's ip")
		}
	}
	if addresses == nil {
		return nil
	}
	var value any = addresses
	if len(addresses) == 1 {
		value = addresses[0]
	}
	s := m.setting("ip", value, from...)
	if s != nil && (s.Comment == "ip" || from[0].Def == nil) {
		s.Comment = "" // it would only repeat the key or the name
	}
	return s
}

func (m *Mapper) accessSetting(n member, own netip.Addr) *draft.Setting {
	access := m.on(n.Host, "access_ip")
	if addr := m.address(access); addr.IsValid() && addr != own {
		return m.setting("accessIP", addr.String(), access)
	}
	m.notNeeded(access, "the same as the node's ip")
	return nil
}
