package fleet

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
)

// checkOptions refuses the names that are wrong whatever the API and etcd will say.
func (f *Fleet) checkOptions() error {
	for _, name := range slices.Sorted(maps.Keys(f.options.Addresses)) {
		poolName, machine, inPool := strings.Cut(name, "/")
		n := f.Cluster.Node(poolName)
		isPool := n != nil && n.Pool
		switch {
		case n != nil && n.Name != poolName:
			return fmt.Errorf("--address %s: %s spells that name %s", name, f.Cluster.Path, n.Name)
		case inPool && !isPool:
			return fmt.Errorf("--address %s: %s has no pool %q", name, f.Cluster.Path, poolName)
		case isPool && machine == "":
			return fmt.Errorf("--address %s: that is a pool; name one machine, as in %s/MACHINE", name, poolName)
		case inPool && f.Cluster.Node(machine) != nil:
			return fmt.Errorf("--address %s: %s is the name of another node or pool", name, machine)
		}
	}
	return nil
}

func (f *Fleet) isChosen(names ...string) bool {
	return len(f.options.Only) == 0 || slices.ContainsFunc(f.options.Only, func(only string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, only) })
	})
}

// namedMachines returns those nodes of the file that a survey looks at.
func (f *Fleet) namedMachines() (machines []*Machine) {
	for _, n := range f.Cluster.Nodes {
		m := &Machine{Name: n.Name, Node: n, Chosen: f.isChosen(n.Name)}
		if !n.Pool && (m.Chosen || m.isCore()) {
			machines = append(machines, m)
		}
	}
	return machines
}

// otherMachines returns, each by name, the machines of pools and those that the file lacks.
func (f *Fleet) otherMachines(listings map[string]listing) (ofPools, strangers []*Machine) {
	named, pools := map[string]bool{}, map[string]*cluster.Node{}
	for _, n := range f.Cluster.Nodes {
		if n.Pool {
			pools[n.Name] = n
		} else {
			named[strings.ToLower(n.Name)] = true
		}
	}

	others := map[string]*Machine{}
	for name, listed := range listings {
		if named[name] {
			continue
		}
		m := &Machine{Name: name, Kube: listed.kube, Member: listed.member}
		if listed.kube != nil {
			m.Node = pools[listed.kube.Pool]
		}
		if listed.member != nil && listed.member.Name != "" {
			m.Name = listed.member.Name // Its host key is derived from the name as the file spelled it.
		}
		others[name] = m
	}
	for given := range f.options.Addresses {
		if pool, name, inPool := strings.Cut(given, "/"); inPool {
			others[name] = &Machine{Name: name, Node: pools[pool], Kube: listings[name].kube}
		}
	}

	for _, name := range slices.Sorted(maps.Keys(others)) {
		m := others[name]
		m.Chosen = f.isChosen(m.Name, m.Pool())
		switch {
		case m.Chosen && m.Node != nil:
			ofPools = append(ofPools, m)
		case m.Chosen || m.Member != nil:
			if addresses := f.addresses(m, netip.Addr{}); len(addresses) > 0 {
				m.Address = addresses[0]
			}
			strangers = append(strangers, m)
		}
	}
	return ofPools, strangers
}

// unlistedPools returns the chosen pools that no API has listed, and of which the user has named no machine.
func (f *Fleet) unlistedPools(s *Survey) (names []string) {
	if f.hasAPI() && s.APIErr == nil {
		return nil
	}
	for _, n := range f.Cluster.Nodes {
		isOfPool := func(m *Machine) bool { return m.Node == n }
		if n.Pool && f.isChosen(n.Name) && !slices.ContainsFunc(s.Machines, isOfPool) {
			names = append(names, n.Name)
		}
	}
	return names
}

func (f *Fleet) hasAPI() bool { return f.Cluster.RunsKubeadm() && len(f.Cluster.ControlPlane()) > 0 }

// checkNamesAreKnown refuses a name in the options that is neither in the file nor in the cluster.
func (f *Fleet) checkNamesAreKnown(d *directory, listings map[string]listing) error {
	known := map[string]bool{}
	var names []string
	for given := range f.options.Addresses {
		if _, machine, inPool := strings.Cut(given, "/"); inPool {
			known[machine] = true
		} else {
			names = append(names, given)
		}
	}
	slices.Sort(names)
	for _, n := range f.Cluster.Nodes {
		known[strings.ToLower(n.Name)] = true
	}
	for _, name := range append(names, f.options.Only...) {
		if _, listed := listings[strings.ToLower(name)]; listed || known[name] || known[strings.ToLower(name)] {
			continue
		}
		_, err := f.reporter.project.Node(name)
		if d.apiErr != nil {
			return fmt.Errorf("%w; and the API cannot list the machines of pools: %w", err, d.apiErr)
		}
		return err
	}
	return nil
}
