package etcd

import (
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

var members = &plan.Invariant{
	Fact:  record.EtcdMembers,
	Topic: "the etcd member list",
	Breaks: "a plain roll would cost the quorum; " +
		"take a snapshot, and add and remove members before you re-image one that stays",
	Of: func(c *cluster.Cluster) string {
		if c.Etcd.External != nil {
			return "external"
		}
		return plan.Distinct(c.EtcdMembers(), func(n *cluster.Node) string {
			return n.Name + "=" + n.AccessAddress().String()
		})
	},
}

var version = &plan.Invariant{
	Fact:   record.EtcdVersion,
	Topic:  "etcd",
	Breaks: "its members can only move up, by one minor version; roll out each minor in turn",
	Of: func(c *cluster.Cluster) string {
		if len(c.EtcdMembers()) == 0 {
			return ""
		}
		return c.Etcd.Version.String()
	},
	Allows: plan.OneMinorUp,
}
