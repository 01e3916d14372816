package overlay_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/suite"
)

// etcdctl starts a script that talks to etcd as flanneld does. $subnets is the prefix of the leases' keys.
const etcdctl = `
	set -a; source /etc/flannel/etcd.env; set +a
	subnets=${CONFIG_KEY%/config}/subnets
	`

// TestOverlay boots the starter as it is, on a network with no DHCP, and then breaks one thing after another.
func TestOverlay(t *testing.T) {
	t.Parallel()
	onShapes(t, suite.Shapes(standin.Flatcar), func(t *testing.T, shape standin.Shape) {
		network := lab.NewNetwork(t)
		network.ServeMirror(t)
		o := &overlay{network: network, machines: boot(t, network, newCluster(t, shape).Build(t))}
		for _, m := range o.machines {
			o.containers = append(o.containers, m.startContainer(t))
		}
		for _, step := range []struct {
			name string
			run  func(*testing.T)
		}{
			{"containers reach each other", o.expectMesh},
			{"units are healthy", o.expectHealthy},
			{"each record tells the truth", o.checkRecords},
			{"containers reach the outside as their node", o.masquerade},
			{"the local network does not reach containers", o.isolation},
			{"flanneld is killed", o.killFlanneld},
			{"Docker restarts", o.restartDocker},
			{"a node reboots", o.reboot},
			{"a lease changes", o.changeLease},
			{"an etcd member is lost", o.loseMember},
			{"units are healthy again", o.expectHealthy},
			{"etcd holds another network config", o.otherConfig},
		} {
			if !t.Run(step.name, step.run) {
				return
			}
		}
	})
}

// An overlay has one container on each machine.
type overlay struct {
	network    *lab.Network
	machines   []machine
	containers []container
}

func (o *overlay) expectMesh(t *testing.T) {
	for i, c := range o.containers {
		c.expectReaches(t, o.containers[(i+1)%len(o.containers)], vxlanMTU)
	}
}

func (o *overlay) expectHealthy(t *testing.T) {
	for _, m := range o.machines {
		m.expectHealthy(t)
	}
}

func (o *overlay) checkRecords(t *testing.T) {
	for _, m := range o.machines {
		m.CheckRecord(t)
	}
}

// replaceContainer is for a machine whose Docker has restarted.
func (o *overlay) replaceContainer(t *testing.T, i int) {
	t.Helper()
	o.machines[i].awaitOverlay(t)
	o.containers[i] = o.machines[i].startContainer(t)
}

func (o *overlay) masquerade(t *testing.T) {
	server := o.network.Serve(t, lab.Remote+":80", nil, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	c := o.containers[0]
	c.host.Run(t, fmt.Sprintf("docker exec %s timeout 5 wget -qO- %s", c.id, server.URL))
	if from := server.Requests()[0].From.String(); from != c.host.ip {
		t.Errorf("the request came from %s, want %s", from, c.host.ip)
	}
}

// Letting the overlay past Docker's drop rules must not let in a neighbour,
// even one with an address of the pod network.
func (o *overlay) isolation(t *testing.T) {
	c := o.containers[0]
	const unleased = "10.233.64.77"
	o.network.Run(t, "ip", "route", "add", c.ip.String(), "via", c.host.ip)
	o.network.Run(t, "ip", "address", "add", unleased, "dev", "lo")
	for _, source := range []string{lab.Gateway, unleased} {
		received := "docker exec " + c.id + " awk '/^Ip: [0-9]/ {print $4}' /proc/net/snmp"
		before := c.host.Run(t, received)
		url := "http://" + c.ip.String()
		out, err := o.network.Try("curl", "--silent", "--show-error", "--max-time", "1", "--interface", source, url)
		if err == nil {
			t.Errorf("%s reached the container: %s", source, out)
		} else if !strings.Contains(err.Error(), "imed out") && !strings.Contains(err.Error(), "Timeout") {
			t.Error(err)
		}
		c.host.Expect(t, received, before)
	}
}

func (o *overlay) killFlanneld(t *testing.T) {
	m := o.machines[0]
	dockerd, flanneld := m.property(t, "docker", "MainPID"), m.property(t, "flanneld", "MainPID")
	checks := m.property(t, "flannel-lease", "InvocationID")
	m.Run(t, "systemctl kill --signal KILL flanneld")
	m.Await(t, patience, `
		systemctl is-active flanneld
		test $(systemctl show --value --property MainPID flanneld) != `+flanneld)
	m.Await(t, patience, `
		! systemctl list-jobs | grep flannel-lease &&
			test "$(systemctl show --value --property InvocationID flannel-lease)" != "`+checks+`"`)
	m.Expect(t, "systemctl list-jobs --no-legend; systemctl show --value --property MainPID docker", dockerd)
	o.expectMesh(t)
}

func (o *overlay) restartDocker(t *testing.T) {
	m := o.machines[1]
	const bridge = "cat /sys/class/net/docker0/ifindex"
	before := m.Run(t, bridge)
	// Without parbake's rule, this Docker must drop the overlay's packets, or no test here shows that the rule works.
	m.Run(t, "iptables --table raw --delete PREROUTING 1")
	from := o.containers[0]
	from.host.Run(t, fmt.Sprintf("! docker exec %s ping -c 1 -W 1 %s", from.id, o.containers[1].ip))

	m.Run(t, "systemctl restart docker")
	o.replaceContainer(t, 1)
	m.Expect(t, bridge, before)
	o.expectMesh(t)
}

func (o *overlay) reboot(t *testing.T) {
	m := o.machines[2]
	before := m.awaitOverlay(t)
	m.power.Reboot(t)
	if after := m.awaitOverlay(t); after != before {
		t.Errorf("the lease went from %s to %s", before, after)
	}
	m.Expect(t, "journalctl --boot --unit parbake-download | grep -c installed || true", "0")
	// At each boot, Flatcar gives this folder to its user etcd.
	m.Await(t, patience, "systemctl is-active etcd")
	m.Expect(t, "stat -c %U /var/lib/etcd", "root")
	o.replaceContainer(t, 2)
	o.expectMesh(t)
}

// freeSubnets returns the first addresses of n subnets that nobody has leased.
func (h host) freeSubnets(t *testing.T, n int) []netip.Addr {
	t.Helper()
	taken := h.Run(t, etcdctl+"etcdctl get --prefix --keys-only $subnets")
	var free []netip.Addr
	for third := byte(65); len(free) < n; third++ {
		if subnet := netip.AddrFrom4([4]byte{10, 233, third, 0}); !strings.Contains(taken, subnet.String()) {
			free = append(free, subnet)
		}
	}
	return free
}

// moveLease gives a machine a subnet that nobody has, as happens to one that was off for longer than its lease.
func (o *overlay) moveLease(t *testing.T, i int) {
	t.Helper()
	m := o.machines[i]
	old := m.awaitOverlay(t).Masked()
	subnet := m.freeSubnets(t, 1)[0]
	m.Run(t, etcdctl+fmt.Sprintf(`
		systemctl stop flanneld
		lease=$(etcdctl get --print-value-only $subnets/%[1]s-24)
		etcdctl del $subnets/%[1]s-24
		etcdctl put $subnets/%[2]s-24 "$lease"
		systemctl start flanneld`, old.Addr(), subnet))
	if got := m.awaitOverlay(t).Masked().Addr(); got != subnet {
		t.Fatalf("Docker is on %s, want %s", got, subnet)
	}
	o.replaceContainer(t, i)
}

func (o *overlay) changeLease(t *testing.T) {
	const bridge = "cat /sys/class/net/docker0/ifindex"
	before := o.machines[0].Run(t, bridge)
	o.moveLease(t, 0)
	if o.machines[0].Run(t, bridge) == before {
		t.Error("docker0 was not replaced")
	}
	o.machines[0].Expect(t, "iptables --table raw --list-rules PREROUTING | grep -c flannel.1", "1")
	o.expectMesh(t)
}

func (o *overlay) otherConfig(t *testing.T) {
	m := o.machines[0]
	const respelled = `{"network": "10.233.64.0/18", "Backend": {"Type": "vxlan", "DirectRouting": false}}`
	m.Run(t, etcdctl+"etcdctl put $CONFIG_KEY '"+respelled+"'; systemctl start flannel-config")

	const other = `{"Network": "10.233.64.0/18", "Backend": {"Type": "vxlan", "VNI": 7}}`
	m.Run(t, etcdctl+"etcdctl put $CONFIG_KEY '"+other+"'; ! systemctl start flannel-config")
	m.Expect(t, "systemctl is-failed flannel-config", "failed")
	m.Await(t, patience, "journalctl --unit flannel-config | grep -F '"+other+"'")
	m.Expect(t, etcdctl+"etcdctl get --print-value-only $CONFIG_KEY", other)
}

// TestBackends runs each on a pair of both shapes, with addresses from DHCP. WireGuard needs a VM.
func TestBackends(t *testing.T) {
	t.Parallel()
	type backend struct {
		settings, link string
		mtu            int
	}
	backends := map[string]backend{"host-gw": {"flannel: {backend: host-gw}", "eth0", 1500}}
	if suite.Full {
		// These are settings of VXLAN, which TestOverlay boots.
		backends["direct routing"] = backend{"flannel: {directRouting: true}", "eth0", vxlanMTU}
		backends["own vni and MTU"] = backend{"{flannel: {vni: 42, port: 4789}, link: {mtu: 1400}}", "flannel.42", 1350}
	}
	for name, test := range backends {
		t.Run(name, func(t *testing.T) {
			network := lab.NewNetwork(t)
			network.ServeMirror(t)
			nodes := newCluster(t, standin.Flatcar, `
link: null
dns: null
nodes:
  - {name: first, roles: [etcd, worker], ip: 192.0.2.11}
  - {name: second, os: fcos}`, test.settings).Build(t)
			nodes[0].MACs = []string{"52:54:00:00:00:11"}
			network.ServeDNS(t, lab.DHCP(parbake.Leases(nodes))...)
			machines := boot(t, network, nodes)
			a, b := machines[0].startContainer(t), machines[1].startContainer(t)
			a.expectReaches(t, b, test.mtu)
			b.expectReaches(t, a, test.mtu)
			a.host.Expect(t, fmt.Sprintf("ip -json route get %s | jq -r '.[0].dev'", b.ip), test.link)
			for _, m := range machines {
				m.expectHealthy(t)
			}
		})
	}
}
