package components

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"time"
)

func checkKubeProxy(p *program) {
	p.checkValues(map[string]constraint{
		"bindAddress":        func(s setting) string { return unless(isAddress(s.text), "write an IP address") },
		"healthzBindAddress": anAddressToListenOn,
		"metricsBindAddress": anAddressToListenOn,
		"nodePortAddresses":  aNodePortNetwork,
	})
	checkSyncPeriods(p)
}

func anAddressToListenOn(s setting) string {
	host, port, _ := net.SplitHostPort(s.text)
	number, _ := strconv.Atoi(port)
	return unless(isAddress(s.text) || isAddress(host) && 1 <= number && number <= 65535,
		"write an IP address and a port, like 0.0.0.0:10249")
}

func aNodePortNetwork(s setting) string {
	isKeyword := slices.Contains([]string{"primary", "localhost", "all"}, s.text)
	return unless(isKeyword || isNetwork(s.text), "write a network, like 192.0.2.0/24, or primary")
}

// checkSyncPeriods looks at the section of the mode in use, as kube-proxy does.
func checkSyncPeriods(p *program) {
	const periodDefault = 30 * time.Second
	mode := string(p.cluster.Kubernetes.ProxyMode)
	minimum, period := p.settings[mode+".minSyncPeriod"], p.settings[mode+".syncPeriod"]
	if !anyBroken(minimum, period) && minimum.duration() > cmp.Or(period.duration(), periodDefault) && minimum.isSet() {
		p.conflict(minimum, "kube-proxy would exit, since %s %s is longer than %s; shorten it",
			minimum.name, minimum.text, p.named(mode+".syncPeriod", periodDefault))
	}
}
