package overlay_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/suite"
)

const sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f 100% \"$HOME\""

// firstLookup resolves a short name once, as soon as the network is up. With no retry, a late resolver fails the unit.
const firstLookup = `
systemd:
  units:
    - name: first-lookup.service
      enabled: true
      contents: |
        [Unit]
        Wants=network-online.target
        After=network-online.target nss-lookup.target
        Before=parbake-download.service

        [Service]
        Type=oneshot
        RemainAfterExit=yes
        ExecStart=getent ahostsv4 outside

        [Install]
        WantedBy=multi-user.target
`

// TestHostSettings always boots both shapes, since they keep these settings in different programs.
func TestHostSettings(t *testing.T) {
	t.Parallel()
	onShapes(t, standin.Shapes, func(t *testing.T, shape standin.Shape) {
		network := lab.NewNetwork(t)
		network.ServeMirror(t)
		network.ServeDNS(t)
		cluster := newCluster(t, shape, `
sshKeys: ['`+sshKey+`']
butane: [lookup.bu]
dns: {search: [example], ndots: 3}
link:
  mtu: 1400
  gateway: [192.0.2.1, "2001:db8::1"]
  routes:
    - {to: 203.0.113.0/25, via: 192.0.2.2, metric: 7}
    - {to: 203.0.113.128/25, metric: 9}
    - {to: "2001:db8:1::/48", via: "2001:db8::2"}
host:
  timezone: Asia/Tokyo
  ntp: [192.0.2.2]
  hosts: {pinned.example: 192.0.2.99}
  sysctls: {net/ipv4/tcp_fin_timeout: 17}
nodes: [{name: only, roles: [etcd, worker], ip: [192.0.2.11/24, "2001:db8::11/64"], mac: "52:54:00:00:00:11"}]`)
		cluster.WriteFile(t, "lookup.bu", []byte(firstLookup))
		nodes := cluster.Build(t)
		// The card that the node names is not its first.
		nodes[0].MACs = []string{"52:54:00:00:00:99", nodes[0].MACs[0]}
		m := boot(t, network, nodes)[0]
		m.expectHealthy(t)

		const route = `ip -json route get %s | jq -r '.[0] | "\(.gateway) \(.dev)"'`
		for _, check := range []struct{ script, want string }{
			{"uname -n", "only"},
			{"cat ~core/.ssh/authorized_keys.d/ignition", sshKey},
			{"systemctl is-active first-lookup", "active"},
			{"resolvectl query -4 outside | grep -o 192.0.2.2", "192.0.2.2"},
			{"resolvectl dns | grep -o 192.0.2.*", "192.0.2.53"},
			{"cat /etc/resolv.conf", "search example\nnameserver 192.0.2.53\noptions ndots:3 timeout:2 attempts:2"},
			{"getent hosts pinned.example | cut -d' ' -f1", "192.0.2.99"},
			{"date +%Z", "JST"},
			{"sysctl -n net.ipv4.{ip_forward,tcp_fin_timeout}", "1\n17"},
			{"sysctl -n net.bridge.bridge-nf-call-iptables", "1"},
			{"systemctl is-enabled swap.target || true", "masked"},
			{"grep ^SELINUX= /etc/selinux/config", "SELINUX=permissive"},
			{"stat -c %a /etc/flannel/certs{,/key.pem}", "750\n600"},
			{"ls /etc/flannel/certs", "ca_cert.crt\ncert.crt\nkey.pem"},
			{"cat /sys/class/net/{eth1,docker0}/mtu", "1400\n1350"},
			{fmt.Sprintf(route, lab.Remote), "192.0.2.1 eth1"},
			{fmt.Sprintf(route, "203.0.113.1"), "192.0.2.2 eth1"},
			{fmt.Sprintf(route, "203.0.113.129"), "null eth1"},
			{fmt.Sprintf(route, "2001:db8:1::1"), "2001:db8::2 eth1"},
			{fmt.Sprintf(route, "2001:db8:2::1"), "2001:db8::1 eth1"},
			{"ip -json route show 203.0.113.0/25 | jq .[].metric", "7"},
		} {
			m.Expect(t, check.script, check.want)
		}
		if wantedBy := m.property(t, "docker", "WantedBy"); !strings.Contains(wantedBy, "multi-user.target") {
			t.Errorf("only %q start Docker", wantedBy)
		}
		m.Await(t, patience, "ping -c 1 -w 1 -I 2001:db8::11 2001:db8::1")
		c := m.startContainer(t)
		m.Run(t, "docker exec "+c.id+" nslookup -type=a outside.example")

		if shape == standin.FCOS {
			m.Expect(t, "chronyc -cn sources | cut -d, -f3", "192.0.2.2")
			m.Expect(t, "nmcli -t -f device,state device | grep -E '^(flannel|docker)' | sort",
				"docker0:unmanaged\nflannel.1:unmanaged")
		} else {
			m.Expect(t, "networkctl --no-legend list flannel.1 docker0 | awk '{print $NF}'", "unmanaged\nunmanaged")
			m.Expect(t, "cat ~core/.ssh/authorized_keys", sshKey)
			m.expectFitsFlatcarsCloudImages(t)
		}
	})
}

func (m machine) expectFitsFlatcarsCloudImages(t *testing.T) {
	t.Helper()
	// GCP's image starts this unit at each boot.
	m.Run(t, "systemctl start setup-oem; systemctl start setup-oem")
	m.Expect(t, "grep -Eo 'pinned|google' /etc/hosts", "pinned\ngoogle")
	// Azure's image runs chronyd, with this file.
	m.Expect(t, "/usr/lib/standin/chronyd -p -f /etc/chrony/chrony.conf | grep ^server", "server 192.0.2.2 iburst")
}

// vmwareCard has Flatcar's file for VMware take the second card. Fedora CoreOS does not read it.
const vmwareCard = `
storage:
  files:
    - path: /etc/systemd/network/yy-vmware.network.d/match.conf
      contents: {inline: "[Match]\nVirtualization=\nName=eth1\n"}
`

func TestResolverWithDHCP(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		dns, servers string
		always       standin.Shape
	}{
		"from DHCP":     {"dns: {nameservers: null, search: [example]}", lab.Nameserver, standin.FCOS},
		"from the file": {"dns: {nameservers: [192.0.2.2], search: [example]}", lab.Services, standin.Flatcar},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onShapes(t, suite.Shapes(test.always), func(t *testing.T, shape standin.Shape) {
				network := lab.NewNetwork(t)
				network.ServeMirror(t)
				cluster := newCluster(t, shape, test.dns, `
butane: [lookup.bu, vmware.bu]
artifacts: {mirror: "http://outside.example:8080/artifacts"}
nodes: [{name: only, roles: [etcd, worker], ip: 192.0.2.11, mac: "52:54:00:00:00:11"}]`)
				cluster.WriteFile(t, "lookup.bu", []byte(firstLookup))
				cluster.WriteFile(t, "vmware.bu", []byte(vmwareCard))
				nodes := cluster.Build(t)
				nodes[0].MACs = append(nodes[0].MACs, "52:54:00:00:00:99")
				network.ServeDNS(t, lab.DHCP(parbake.Leases(nodes))...)
				m := boot(t, network, nodes)[0]
				m.Await(t, patience, "ip -4 address show eth1 | grep dynamic")
				if shape == standin.Flatcar {
					const files = "networkctl status --lines 0 eth0 eth1 | grep -o 'Network File.*' | grep -o '[^/]*$'"
					m.Expect(t, files, "zz-default.network\nyy-vmware.network")
				}
				m.Expect(t, "systemctl is-active first-lookup", "active")
				m.Expect(t, "awk '/^nameserver/ {print $2}' /run/systemd/resolve/resolv.conf", test.servers)
				m.Run(t, "resolvectl query -4 outside")
			})
		})
	}
}

func TestDownloadIsVerified(t *testing.T) {
	t.Parallel()
	const path = "github.com/flannel-io/flannel/releases/download/v0.28.11/flanneld-amd64"
	flanneld, err := os.ReadFile(filepath.Join(lab.MirrorDir(t), path))
	if err != nil {
		t.Fatal(err)
	}
	cluster := newCluster(t, standin.FCOS, oneNode)
	lock := fmt.Appendf(nil, "version: 1\ndigests:\n  %s: %x\n", path, sha256.Sum256(flanneld))
	cluster.WriteFile(t, "cluster.lock", lock)

	network := lab.NewNetwork(t)
	m := newMachines(t, network, cluster.Build(t))[0]
	m.power.PowerOn(t)
	m.Await(t, patience, "journalctl --unit parbake-download | grep 'trying again'")

	var repaired atomic.Bool
	files := http.StripPrefix("/artifacts", http.FileServer(http.Dir(lab.MirrorDir(t))))
	network.Serve(t, lab.Services+":8080", nil, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, path) && !repaired.Load() {
			fmt.Fprintln(w, "#!/bin/sh")
			return
		}
		files.ServeHTTP(w, r)
	}))
	m.Await(t, patience, "journalctl --unit parbake-download | grep 'and the lock says'")
	m.Run(t, "! test -e /usr/local/bin/flanneld")
	repaired.Store(true)
	m.awaitOverlay(t)
	m.Expect(t, "find /usr/local/bin/ -name '.*' -o ! -user root", "")
}
