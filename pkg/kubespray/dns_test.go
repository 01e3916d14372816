package kubespray_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/parbake/parbake/pkg/kubespray"
)

func TestResolverKeepsItsMeaning(t *testing.T) {
	const (
		upstream  = "upstream_dns_servers"
		own       = "nameservers"
		exclusive = "disable_host_nameservers"

		setUpstream  = upstream + ": [192.0.2.1]\n"
		setOwn       = own + ": [192.0.2.2]\n"
		setExclusive = exclusive + ": true\n"
		setOptions   = "searchdomains: [corp.example]\nndots: 4\n"
	)
	type outcomes = map[string]kubespray.Outcome
	for name, test := range map[string]struct {
		variables string
		// dns holds the servers, the search domains and ndots.
		dns  string
		want outcomes
	}{
		"DHCP's servers stay": {
			setUpstream + setOwn + setOptions, "[] [corp.example] 2",
			outcomes{upstream: unsupported, own: unsupported, "searchdomains": carried, "ndots": unsupported},
		},
		"pods ask only the upstream servers": {
			setUpstream + setOwn + setExclusive + setOptions, "[192.0.2.1] [corp.example] 4",
			outcomes{
				upstream: carried, own: unsupported, exclusive: carried, "searchdomains": carried, "ndots": carried,
			},
		},
		"the nodes' servers alone": {
			setOwn + setExclusive + "cloud_resolver: ['192.0.2.3:53']", "[192.0.2.2 192.0.2.3] [] 2",
			outcomes{own: carried, "cloud_resolver": carried, exclusive: carried},
		},
		"four servers": {
			setExclusive + own + ": [192.0.2.1, 192.0.2.2, 192.0.2.3, 192.0.2.4]",
			"[192.0.2.1 192.0.2.2 192.0.2.3] [] 2",
			outcomes{own: unsupported, exclusive: carried},
		},
		"no servers": {setExclusive, "[] [] 2", outcomes{exclusive: unsupported}},
		"docker_dns": {
			setUpstream + setOwn + setExclusive + "resolvconf_mode: docker_dns", "[] [] 2",
			outcomes{upstream: unsupported, own: needless, exclusive: needless, "resolvconf_mode": carried},
		},
		"resolvconf_mode none": {
			setOwn + setOptions + "resolvconf_mode: none", "[] [] 2",
			outcomes{own: needless, "searchdomains": needless, "ndots": needless, "resolvconf_mode": carried},
		},
		"dns_mode none": {
			setOwn + setExclusive + "dns_mode: none", "[] [] 2",
			outcomes{own: needless, exclusive: needless, "dns_mode": unsupported},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inventoryOf(t, files{all: test.variables})
			result, c := mustImport(t, ".")
			if got := fmt.Sprint(c.DNS.Nameservers, c.DNS.Search, c.DNS.Ndots); got != test.dns {
				t.Errorf("got %s, want %s", got, test.dns)
			}
			got := outcomes{}
			for _, v := range result.Variables {
				if v.Name != "ip" {
					got[v.Name] = v.Outcome
				}
			}
			if !maps.Equal(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}
