package dns_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/dns"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

const node = "nodes: [{name: cp, roles: [control-plane], ip: 192.0.2.11}]\n"

func TestAdd(t *testing.T) {
	const (
		resolvConf = "/etc/resolv.conf"
		resolved   = "/etc/systemd/resolved.conf.d/parbake.conf"
		clusterDNS = "/etc/systemd/system/parbake-cluster-dns.service"
	)
	plantest.Run(t, dns.Add, map[string]plantest.Case{
		"no public resolver": {
			Cluster: node + "os: fcos",
			Has:     map[string]string{resolved: "[Resolve]\nFallbackDNS=192.0.2.11\n"},
			Lacks:   map[string]string{resolvConf: "", clusterDNS: ""},
		},
		"only Kubernetes needs a fallback": {
			Cluster: "os: fcos\nnodes: [{name: e, roles: [etcd], ip: 192.0.2.10}, " +
				"{name: cp, roles: [control-plane], ip: 192.0.2.11}]",
			Has: map[string]string{resolved: "FallbackDNS=\n"},
		},
		"nameservers": {
			Cluster: node + "os: flatcar\n" +
				"dns: {nameservers: [192.0.2.53, '2001:db8::53'], search: [a.example, b.example], timeout: 1}",
			Has: map[string]string{
				resolvConf: "search a.example b.example\n" +
					"nameserver 192.0.2.53\nnameserver 2001:db8::53\n" +
					"options ndots:2 timeout:1 attempts:2\n",
				resolved: "DNS=192.0.2.53 2001:db8::53\nDomains=a.example b.example ~.\nFallbackDNS=\n",
				"/etc/systemd/network/zz-default.network.d/parbake-dns.conf": "[DHCPv4]\nUseDNS=false\n",
				"/etc/systemd/network/yy-vmware.network.d/parbake-dns.conf":  "../zz-default.network.d/",
			},
		},
		"the cluster's DNS gets only its domain": {
			Cluster: node + "os: flatcar\ndns: {nameservers: [192.0.2.53], clusterOnHost: true, domain: k8s.example}",
			Has:     map[string]string{resolvConf: "nameserver 127.0.0.53\n", clusterDNS: "parbake-dns ~k8s.example\n"},
			Lacks:   map[string]string{resolvConf: "k8s.example", resolved: "10.233.0.10"},
		},
		"skip": {
			Cluster: node + "os: flatcar\nskip: [dns]\ndns: {nameservers: [192.0.2.53]}",
			Lacks:   map[string]string{resolvConf: "", resolved: ""},
		},
	})
}

func TestKubeletNeverReadsTheStub(t *testing.T) {
	const upstream = "/run/systemd/resolve/resolv.conf"
	for settings, want := range map[string]string{
		"":                                 upstream,
		"dns: {nameservers: [192.0.2.53]}": "/etc/resolv.conf",
		"dns: {nameservers: [192.0.2.53], clusterOnHost: true}": upstream,
		"dns: {nameservers: [192.0.2.53]}\nskip: [dns]":         upstream,
	} {
		if got := dns.KubeletResolvConf(plantest.New(t, node+"os: fcos\n"+settings)); got != want {
			t.Errorf("with %q the kubelet reads %s, want %s", settings, got, want)
		}
	}
}
