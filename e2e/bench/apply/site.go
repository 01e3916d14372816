package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

const patience = 3 * time.Minute

// A site is Docker hosts that run, and their operator.
type site struct {
	*parbake.Operator
	network  *lab.Network
	nodes    []parbake.Node
	machines []*lab.Machine
}

// bootSite returns once the nodes node1, node2 and so on are in order. The first of them also run etcd.
func bootSite(tb testing.TB, program string, nodes, members int) *site {
	s := &site{network: lab.NewNetwork(tb)}
	s.network.ServeMirror(tb)
	s.network.ServeDNS(tb)

	var list strings.Builder
	for i := 1; i <= nodes; i++ {
		roles := "worker"
		if i <= members {
			roles = "etcd, worker"
		}
		fmt.Fprintf(&list, "- {name: node%d, roles: [%s], ip: 192.0.2.%d/24}\n", i, roles, 10+i)
	}
	c := parbake.NewCluster(tb, parbake.Profile(tb, "docker-overlay"),
		"link: {interface: eth0}", "nodes:\n"+list.String())
	c.Program = program
	s.Operator = parbake.NewOperator(tb, c, s.network)

	s.nodes = s.Build(tb)
	for _, node := range s.nodes {
		m := s.network.NewMachine(tb, node.Spec)
		m.PowerOn(tb)
		s.machines = append(s.machines, m)
	}
	for _, m := range s.machines {
		m.Await(tb, patience, "systemctl is-active docker.service")
	}
	s.AwaitInOrder(tb, patience)
	return s
}
