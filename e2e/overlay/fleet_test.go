// Package overlay_test boots Docker hosts on flannel's overlay.
package overlay_test

import (
	"flag"
	"fmt"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them fit than there are processors. A -parallel flag still wins.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	m.Run()
}

// patience is how long a machine may take to converge on a busy host.
const patience = 3 * time.Minute

// patienceInVM is the same under emulation.
const patienceInVM = 10 * time.Minute

func onShapes(t *testing.T, shapes []standin.Shape, test func(t *testing.T, shape standin.Shape)) {
	for _, shape := range shapes {
		t.Run(string(shape), func(t *testing.T) {
			t.Parallel()
			test(t, shape)
		})
	}
}

// newCluster returns the profile docker-overlay for a shape.
func newCluster(t *testing.T, shape standin.Shape, overrides ...string) *parbake.Cluster {
	t.Helper()
	overrides = append([]string{"os: " + string(shape)}, overrides...)
	return parbake.NewCluster(t, parbake.Profile(t, "docker-overlay"), overrides...)
}

// An etcd member and a plain worker, for tests that need no more.
const twoNodes = `
nodes:
  - {name: first, roles: [etcd, worker], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}
  - {name: second, ip: 192.0.2.12/24, mac: "52:54:00:00:00:12"}`

const oneNode = `nodes: [{name: only, roles: [etcd, worker], ip: 192.0.2.11/24, mac: "52:54:00:00:00:11"}]`

// A host is a Docker host of either kind of machine.
type host struct {
	*lab.Shell
	ip       string
	patience time.Duration
}

// A machine is a host that boots quickly.
type machine struct {
	host
	power *lab.Machine
}

func newMachines(t *testing.T, network *lab.Network, nodes []parbake.Node) []machine {
	t.Helper()
	var machines []machine
	for _, node := range nodes {
		m := network.NewMachine(t, node.Spec)
		machines = append(machines, machine{host{&m.Shell, node.IP, patience}, m})
	}
	return machines
}

// boot returns once Docker is on the overlay on every node.
func boot(t *testing.T, network *lab.Network, nodes []parbake.Node) []machine {
	t.Helper()
	machines := newMachines(t, network, nodes)
	for _, m := range machines {
		m.power.PowerOn(t)
	}
	for _, m := range machines {
		m.awaitOverlay(t)
	}
	return machines
}

// bootVMs is boot for QEMU. Each node's Spec replaces that of the template.
func bootVMs(t *testing.T, network *lab.Network, nodes []parbake.Node, template lab.VMSpec) []host {
	t.Helper()
	var hosts []host
	for _, node := range nodes {
		template.Spec = node.Spec
		vm := network.NewVM(t, template)
		vm.PowerOn(t)
		hosts = append(hosts, host{&vm.Shell, node.IP, patienceInVM})
	}
	for _, h := range hosts {
		h.awaitOverlay(t)
	}
	return hosts
}

// awaitOverlay waits, without touching Docker's socket, until Docker runs with its bridge on the node's lease.
func (h host) awaitOverlay(t *testing.T) netip.Prefix {
	t.Helper()
	return netip.MustParsePrefix(h.Await(t, h.patience, `
		systemctl is-active --quiet docker.service && systemctl is-active --quiet flanneld.service || exit
		lease=$(sed -n s/^FLANNEL_SUBNET=//p /run/flannel/subnet.env)
		bridge=$(ip -4 -json address show docker0 | jq -r '.[0].addr_info[] | "\(.local)/\(.prefixlen)"')
		echo "$bridge"
		test "$bridge" = "$lease"`))
}

// expectHealthy checks that the boot has finished with nothing wrong in any unit.
func (h host) expectHealthy(t *testing.T) {
	t.Helper()
	h.Await(t, h.patience, "systemctl is-system-running || { systemctl list-jobs; systemctl --failed; false; }")
	h.Expect(t, "journalctl --boot | grep -i 'ordering cycle' || true", "")
	h.Expect(t, `
		units=$(
			find /etc/systemd/system -maxdepth 1 \( -type f -o -name '*.*.d' \) -printf '%f\n' |
				sed 's/\.d$//' |
				sort -u
		)
		systemd-analyze verify --man=no $units multi-user.target 2>&1`, "")
}

func (h host) property(t *testing.T, unit, name string) string {
	t.Helper()
	return h.Run(t, fmt.Sprintf("systemctl show --value --property %s %s", name, unit))
}

// A container runs a web server that tells each client its address.
type container struct {
	host host
	id   string
	ip   netip.Addr
}

func (h host) startContainer(t *testing.T) container {
	t.Helper()
	h.LoadBusybox(t)
	id := h.Run(t, `docker run --detach --stop-signal KILL busybox sh -c '
		mkdir -p /www/cgi-bin
		printf "#!/bin/sh\necho\necho \$REMOTE_ADDR\n" >/www/cgi-bin/peer
		chmod +x /www/cgi-bin/peer
		exec httpd -f -p 0.0.0.0:80 -h /www'`)
	ip := h.Run(t, "docker inspect --format '{{.NetworkSettings.Networks.bridge.IPAddress}}' "+id)
	return container{h, id, netip.MustParseAddr(ip)}
}

// expectReaches checks that the peer sees c's own address, and that a packet of exactly mtu bytes crosses whole.
func (c container) expectReaches(t *testing.T, peer container, mtu int) {
	t.Helper()
	ask := fmt.Sprintf("docker exec %s timeout 3 wget -qO- http://%s/cgi-bin/peer", c.id, peer.ip)
	seen := c.host.Await(t, c.host.patience, ask)
	if seen != c.ip.String() {
		t.Errorf("the container on %s sees %s as %s", peer.host.Name(), c.ip, seen)
	}
	c.host.Expect(t, "docker exec "+c.id+" cat /sys/class/net/eth0/mtu", strconv.Itoa(mtu))
	// BusyBox's ping cannot forbid fragments, so the host's runs in the container's network.
	const headers = 28
	c.host.Run(t, fmt.Sprintf(`
		pid=$(docker inspect --format '{{.State.Pid}}' %s)
		nsenter --net --target $pid ping -c 1 -w 5 -M do -s %d %s`, c.id, mtu-headers, peer.ip))
}

const vxlanMTU = 1450
