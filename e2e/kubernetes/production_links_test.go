package kubernetes_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
)

func linksFeature() feature {
	return feature{name: "links", equip: plugStorageCard, check: checkLinks}
}

// plugStorageCard gives s1 an eth1 on a segment of its own.
func plugStorageCard(t *testing.T, s *site, spec *lab.Spec) {
	const card = "52:54:00:00:01:31"
	if spec.Name == "s1" {
		s.network.AddSegment(t, card)
		spec.MACs = append(spec.MACs, card)
	}
}

func checkLinks(t *testing.T, s *site) {
	const first, storage = "192.0.2.31", "203.0.113.31"
	s1 := s.machines["s1"]
	server := s.network.Serve(t, lab.SegmentHost+":8113", nil, lab.ClientAddress)

	step(t, "the node and its pods reach the second network over it", func() {
		s1.Expect(t, "curl --silent --show-error --max-time 5 "+server.URL, storage)
		s.fetch(t, "s1", lab.SegmentHost+":8113", is(storage))
	})
	step(t, "the default route, flannel and the kubelet are on the first", func() {
		s1.Expect(t, "ip -json route show default | jq -r '.[].dev'", "eth0")
		s1.Expect(t, `ip -details -json link show flannel.1 | jq -r '.[0].linkinfo.info_data | .link, .local'`,
			"eth0\n"+first)
		const addresses = `jsonpath={.status.addresses[?(@.type=="InternalIP")].address} ` +
			`{.metadata.annotations.flannel\.alpha\.coreos\.com/public-ip}`
		s.await(t, is(first+" "+first), "get", "node", "s1", "-o", addresses)
	})
	step(t, "the cluster does not need the second", func() {
		s.network.SetCables(t, false)
		defer s.network.SetCables(t, true)
		s1.Await(t, patience, "ip link show eth1 | grep NO-CARRIER")
		s.checkTraffic(t, "b1", "s1")
	})
	s1.Await(t, patience, "test $(curl --silent --max-time 2 "+server.URL+") = "+storage)
}
