//go:build full

package kubernetes_test

import (
	"net/netip"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
)

// Without a tunnel, the packets of other nodes' pods arrive on the same link as an outsider's.
func TestFirewallOnADualStackWithoutATunnel(t *testing.T) {
	s := newSite(t, `
version: 1
name: demo
os: flatcar
network: {podsV6: "fd00:1::/56", nodePrefixV6: 64}
link: {gateway: [192.0.2.1, "2001:db8::1"]}
dns: {nameservers: [192.0.2.53]}
flannel: {backend: host-gw}
host: {firewall: {trusted: [192.0.2.0/28], allow: [80, 443]}}
kubernetes: {proxyMode: nftables, manifests: [web.yaml]}
nodes:
  - {name: cp1, ip: [192.0.2.11/24, "2001:db8::11/64"], mac: "52:54:00:00:00:11", roles: [control-plane, worker]}
  - {name: b1, ip: [192.0.2.21/24, "2001:db8::21/64"], mac: "52:54:00:00:00:21", os: fcos}
`)
	s.build(t)
	s.administer(t)
	s.powerOn(t, "b1", "cp1")
	s.awaitReady(t, "cp1", "b1")
	s.checkTraffic(t, "b1", "cp1")
	s.fetch(t, "b1", "["+s.webPod(t, "cp1", ".status.podIPs[1].ip")+"]", is("cp1"))
	s.fetch(t, "cp1", "["+s.kubectl(t, "get", "service", "web", "-o", "jsonpath={.spec.clusterIPs[1]}")+"]", is("b1"))
	checkFirewall(t, s, "192.0.2.11:6443")

	// A neighbour passes for a node, and so reaches pods. The bridge's address among them is no way to SSH.
	pod := s.webPod(t, "b1", ".status.podIP")
	subnet := netip.MustParsePrefix(pod + "/24").Masked()
	s.network.Run(t, "ip", "route", "add", subnet.String(), "via", "192.0.2.21")
	s.network.ExpectAnswered(t, lab.Dial{From: lab.Nameserver, To: pod + ":80"})
	s.network.ExpectDropped(t, lab.Dial{From: lab.Nameserver, To: subnet.Addr().Next().String() + ":22"})
	for _, m := range s.machines {
		checkUnits(t, m)
	}
}
