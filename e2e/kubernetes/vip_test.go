//go:build full

package kubernetes_test

import (
	"slices"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

// mixedPlane has both systems, and both kinds of address. cp3 has no member of etcd.
const mixedPlane = `
version: 1
name: demo
os: flatcar
link: {gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
kubernetes: {vip: 192.0.2.10}
nodes:
  - {name: cp1, roles: [control-plane, etcd], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}
  - {name: cp2, roles: [control-plane, etcd], ip: 192.0.2.12/24, mac: "52:54:00:00:00:12", os: fcos}
  - {name: cp3, roles: [control-plane], ip: 192.0.2.13, mac: "52:54:00:00:00:13"}
  - {name: e1, roles: [etcd], ip: 192.0.2.14/24, mac: "52:54:00:00:00:14"}
`

func TestVIPElection(t *testing.T) {
	s := newBareSite(t, mixedPlane, mirrors, "butane: [off.bu]")
	s.WriteFile(t, "off.bu", []byte(withoutKubernetes))
	s.build(t)
	s.network.ServeMirror(t)
	s.network.ServeDNS(t, lab.DHCP(parbake.Leases([]parbake.Node{s.nodes["cp3"]}))...)
	s.logVIPOnFailure(t)
	step(t, "with no API server, one node holds it", func() {
		s.powerOn(t, "cp1", "cp2", "cp3", "e1")
		for _, name := range planes {
			s.machines[name].Await(t, patience, "journalctl -u parbake-vip -o cat | grep -E '^(holding|standing by)'")
		}
		s.awaitHolder(t, planes...)
	})
	step(t, "it outlives networkd", func() {
		s.checkVIPOutlives(t, "cp1", "systemctl restart systemd-networkd", "networkctl reconfigure eth0")
	})
	step(t, "it outlives NetworkManager", func() {
		s.checkVIPOutlives(t, "cp2", "systemctl restart NetworkManager", "nmcli connection up parbake")
	})
	step(t, "it outlives a new lease, on a node with no member of etcd", func() {
		s.checkVIPOutlives(t, "cp3", "networkctl renew eth0", "networkctl reconfigure eth0")
	})
	step(t, "it does not stand in for an own address that went and came back", func() {
		s.checkVIPOutlives(t, "cp1", `
			sysctl -q net.ipv4.conf.eth0.promote_secondaries=1
			ip address delete 192.0.2.11/24 dev eth0
			ip address replace 192.0.2.11/24 dev eth0`)
	})
	for _, fault := range []struct{ name, cause, cure string }{
		{"is stopped", "systemctl stop parbake-vip", "systemctl start parbake-vip"},
		{"hangs", "systemctl kill --signal=STOP parbake-vip", "systemctl kill --signal=CONT parbake-vip"},
		{
			name: "cannot reach etcd",
			cause: `nft 'table inet cut { chain out { type filter hook output priority 0; ` +
				`tcp dport 2379 drop; }; }'`,
			cure: "nft delete table inet cut",
		},
	} {
		step(t, "it is never on two nodes when the holder's unit "+fault.name, func() {
			holder := s.awaitHolder(t, planes...)
			start := time.Now()
			s.machines[holder].Run(t, fault.cause)
			next := s.awaitHandover(t, holder)
			t.Logf("it moved in %s", time.Since(start).Round(100*time.Millisecond))
			s.machines[holder].Run(t, fault.cure)
			s.machines[holder].Await(t, time.Minute,
				"journalctl -u parbake-vip -o cat -n 1 | grep 'standing by: "+next+"'")
			if now := s.holders(t, planes...); !slices.Equal(now, []string{next}) {
				t.Errorf("it went from %s to %v", next, now)
			}
		})
	}
	step(t, "a unit that is killed gives it up", func() {
		m := s.machines[s.awaitHolder(t, planes...)]
		m.Run(t, `systemctl kill --signal=KILL --kill-whom=main parbake-vip`)
		m.Await(t, time.Minute, `[[ $(systemctl show --value -p NRestarts parbake-vip) == 1 ]]`)
		s.awaitVIPAnswersFor(t, s.awaitHolder(t, planes...))
	})
}

func (s *site) logVIPOnFailure(t *testing.T) {
	t.Cleanup(func() {
		for _, name := range planes {
			if t.Failed() {
				out, err := s.machines[name].Try("journalctl -u parbake-vip -o short-precise -n 40")
				t.Logf("%s: %v\n%s", name, err, out)
			}
		}
	})
}

// checkVIPOutlives makes a node the only candidate, and disturbs its link with each script.
func (s *site) checkVIPOutlives(t *testing.T, name string, scripts ...string) {
	t.Helper()
	m := s.machines[name]
	for _, other := range otherPlanes(name) {
		s.machines[other].Run(t, "systemctl stop parbake-vip")
	}
	s.awaitHolder(t, name)
	for _, script := range scripts {
		m.Run(t, script)
		// An address from before the script would have lapsed by then.
		time.Sleep(5 * time.Second)
		m.Await(t, time.Minute, showAddress(vip)+" | grep 'secondary dynamic'")
		s.checkSources(t, name)
		s.awaitVIPAnswersFor(t, name)
	}
	for _, other := range otherPlanes(name) {
		s.machines[other].Run(t, "systemctl start parbake-vip")
	}
}

// awaitHandover returns the next holder. It looks at the last one afterwards, so an overlap that it sees is real.
func (s *site) awaitHandover(t *testing.T, last string) string {
	t.Helper()
	next := s.awaitHolder(t, otherPlanes(last)...)
	s.machines[last].Expect(t, showAddress(vip), "")
	s.awaitVIPAnswersFor(t, next)
	return next
}

// awaitVIPAnswersFor waits for a neighbour that sends nothing to hear of the holder, and then reaches the address.
func (s *site) awaitVIPAnswersFor(t *testing.T, holder string) {
	t.Helper()
	if s.network.Run(t, "ip", "neighbour", "show", vip) != "" {
		lab.Eventually(t, failoverLimit, func() error {
			_, err := s.network.Try("bash", "-c", `ip neighbour show "$0" | grep "$1"`, vip, s.nodes[holder].MACs[0])
			return err
		})
	}
	s.checkAnswers(t, vip)
}

// TestVIPCluster is the production profile's check, on a cluster with no other feature.
func TestVIPCluster(t *testing.T) {
	s := newHASite(t, "kubernetes: {vip: "+vip+"}")
	s.build(t)
	s.administer(t)
	s.logVIPOnFailure(t)
	step(t, "the cluster forms", func() {
		s.powerOn(t, "cp1", "cp2", "cp3", "w1")
		s.awaitReady(t, "cp1", "cp2", "cp3", "w1")
		s.checkTraffic(t, "w1", "cp2")
	})
	vipFeature().check(t, s)
	s.checkNewPod(t, "cp3")
}

func TestVIPIsAddedToARunningCluster(t *testing.T) {
	s := newHASite(t)
	s.build(t)
	s.administer(t)
	s.logVIPOnFailure(t)
	step(t, "the cluster forms", func() {
		s.powerOn(t, "cp1", "cp2", "cp3", "w1")
		s.awaitReady(t, "cp1", "cp2", "cp3", "w1")
	})
	s.Merge(t, "kubernetes: {vip: "+vip+"}")
	s.build(t)
	s.Run(t, "kubeconfig", parbake.File, "-o", "kubeconfig")
	for _, name := range planes {
		step(t, name+" is re-imaged, and the address works", func() {
			s.reimagePlane(t, name, s.nodes[name].Ignition)
			s.kubectl(t, "--context=demo/"+name, "get", "--raw=/readyz")
			s.kubectl(t, "get", "node", name)
		})
	}
	step(t, "a worker from before still runs new pods", func() { s.checkNewPod(t, "w1") })
	for range planes {
		step(t, "kubectl outlives the holder", func() { s.checkVIPFailover(t) })
	}
}
