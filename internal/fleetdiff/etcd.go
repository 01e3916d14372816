package fleetdiff

import (
	"cmp"
	"strings"

	"github.com/parbake/parbake/internal/inspect"
	"github.com/parbake/parbake/pkg/cluster"
)

// A seat is the size of the etcd of which a node is a member, on each side. It is 0 where it is none.
type seat struct{ before, after int }

func (s seat) kept() bool   { return s.before > 0 && s.after > 0 }
func (s seat) gained() bool { return s.before == 0 && s.after > 0 }
func (s seat) lost() bool   { return s.before > 0 && s.after == 0 }

// etcdSize returns one side of a machine's seat. It reads the config only if there is no cluster file.
func (s Side) etcdSize(m *machine, config inspect.Config) int {
	if m.node == nil {
		return membersIn(config)
	}
	if m.node.Has(cluster.RoleEtcd) {
		return len(s.cluster.EtcdMembers())
	}
	return 0
}

// membersIn returns the size of the etcd of which a config makes a member, or 0.
func membersIn(config inspect.Config) int {
	for _, e := range config {
		if list := etcdMembers.find(e); list != "" {
			return 1 + strings.Count(list, ",")
		}
	}
	return 0
}

// quorumHazard warns if a member is wiped while too few others can carry on.
func (c *comparison) quorumHazard() []Hazard {
	for i, s := range c.seats {
		// Members are added and removed first, so the new size is the one that counts.
		size, tooFew := map[int]string{1: "one member", 2: "two members"}[cmp.Or(s.after, s.before)]
		if tooFew && s.before > 0 && c.stages[i] != removed {
			return []Hazard{{
				Topic:   "etcd has " + size,
				Message: "re-imaging a member erases its data and costs the quorum; take a snapshot first, and restore it afterwards",
			}}
		}
	}
	return nil
}
