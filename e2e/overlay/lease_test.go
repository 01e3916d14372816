package overlay_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/suite"
)

// neverStarted succeeds as long as no dockerd has run in this boot.
const neverStarted = `
	test "$(systemctl show --value --property ExecMainPID docker)" = 0
	test ! -e /sys/class/net/docker0`

// A snippet is also how a user would change the limit.
const shortWait = `
systemd:
  units:
    - name: flannel-wait.service
      dropins:
        - name: short.conf
          contents: |
            [Service]
            Environment=WAIT_SECONDS=5
`

func TestEtcdIsAMinuteLate(t *testing.T) {
	t.Parallel()
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	cluster := newCluster(t, standin.Flatcar, `
link: {interface: eth0}
nodes:
  - {name: etcd, roles: [etcd], ip: 192.0.2.11/24}
  - {name: patient-flatcar, ip: 192.0.2.21/24}
  - {name: patient-fcos, ip: 192.0.2.22/24, os: fcos}
  - {name: hasty-flatcar, ip: 192.0.2.31/24, butane: [short.bu]}
  - {name: hasty-fcos, ip: 192.0.2.32/24, os: fcos, butane: [short.bu]}`)
	cluster.WriteFile(t, "short.bu", []byte(shortWait))
	machines := newMachines(t, network, cluster.Build(t))
	etcd, workers := machines[0], machines[1:]
	patient, hasty := workers[:2], workers[2:]

	minute := time.After(time.Minute)
	for _, m := range workers {
		m.power.PowerOn(t)
	}
	for _, m := range patient {
		m.Await(t, patience, "systemctl is-active docker.socket")
		m.Run(t, "systemd-run --unit early-client --remain-after-exit docker version")
	}
	for _, m := range hasty {
		m.Await(t, patience, `
			systemctl is-failed flannel-wait
			journalctl --unit flannel-wait | grep 'no lease after 5 s: .* does not exist'`)
	}
	<-minute
	for _, m := range patient {
		m.Expect(t, "systemctl show --value --property ActiveState flannel-wait", "activating")
	}
	for _, m := range workers {
		m.Run(t, neverStarted)
	}

	etcd.power.PowerOn(t)
	for _, m := range workers {
		m.awaitOverlay(t)
		m.expectHealthy(t)
		m.Expect(t, "journalctl --unit docker | grep -c 'Starting up'", "1")
	}
	for _, m := range patient {
		m.Await(t, patience, "journalctl --unit early-client | grep Server:")
	}
	patient[0].startContainer(t).expectReaches(t, hasty[1].startContainer(t), vxlanMTU)
}

const goodLease = `FLANNEL_NETWORK=10.233.64.0/18
FLANNEL_SUBNET=10.233.70.1/24
FLANNEL_MTU=1450
FLANNEL_IPMASQ=true
`

// Each would create /run/canary if it were run, or give dockerd another flag if it were pasted.
var badLeases = map[string]string{
	"empty":               "",
	"cut before the MTU":  "FLANNEL_NETWORK=10.233.64.0/18\nFLANNEL_SUBNET=10.233.70.1/24\n",
	"cut inside the MTU":  "FLANNEL_SUBNET=10.233.70.1/24\nFLANNEL_MTU=895",
	"cut inside a prefix": "FLANNEL_MTU=1450\nFLANNEL_SUBNET=10.233.70.1/2",
	"a command":           "FLANNEL_SUBNET=$(touch /run/canary)\nFLANNEL_MTU=`touch /run/canary`\n",
	"a second command":    "FLANNEL_SUBNET=10.233.70.1/24; touch /run/canary\nFLANNEL_MTU=1450\n",
	"arithmetic":          "FLANNEL_SUBNET=10.233.70.1/24\nFLANNEL_MTU=a[$(touch /run/canary)]\n",
	"a flag":              "FLANNEL_SUBNET=10.233.70.1/24\nFLANNEL_MTU=1450 --iptables=false\n",
	"two subnets":         goodLease + "FLANNEL_SUBNET=10.233.71.1/24\n",
	"Docker's default":    "FLANNEL_SUBNET=172.17.0.1/16\nFLANNEL_MTU=1450\n",
	"the whole network":   "FLANNEL_SUBNET=10.233.64.1/18\nFLANNEL_MTU=1450\n",
	"no address":          "FLANNEL_SUBNET=10.233.70.256/24\nFLANNEL_MTU=1450\n",
	"octal":               "FLANNEL_SUBNET=10.233.070.1/24\nFLANNEL_MTU=1450\n",
	"no MTU":              "FLANNEL_SUBNET=10.233.70.1/24\nFLANNEL_MTU=0\n",
}

func writeLease(text string) string {
	return fmt.Sprintf("mkdir -p /run/flannel; printf %%s '%s' >/run/flannel/subnet.env\n", text)
}

// bootWithoutEtcd returns a worker whose flanneld gets no lease, so that a test can write its own.
func bootWithoutEtcd(t *testing.T, shape standin.Shape) machine {
	t.Helper()
	network := lab.NewNetwork(t)
	network.ServeMirror(t)
	m := newMachines(t, network, newCluster(t, shape, twoNodes).Build(t)[1:])[0]
	m.power.PowerOn(t)
	m.Await(t, patience, "systemctl is-active parbake-download && systemctl is-active docker.socket")
	return m
}

func TestBadLeases(t *testing.T) {
	t.Parallel()
	onShapes(t, suite.Shapes(standin.FCOS), func(t *testing.T, shape standin.Shape) {
		m := bootWithoutEtcd(t, shape)
		for name, text := range badLeases {
			// Several of the unit's polls, and then one check whose end can be seen.
			if _, err := m.Try(writeLease(text) + `
				sleep 0.2
				set -a; source /etc/flannel/wait.env
				if WAIT_SECONDS=0 parbake-flannel-wait; then exit 1; fi
				test ! -e /run/canary
				test ! -e /run/flannel/docker.env` + neverStarted); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}

		m.Run(t, writeLease(goodLease+"touch /run/canary\nDOCKER_OPTS=--iptables=false\n"))
		dockerd := m.Await(t, patience, `
			systemctl is-active --quiet docker
			systemctl show --value --property MainPID docker`)
		m.Expect(t, `tr '\0' '\n' </proc/`+dockerd+"/cmdline | grep -E 'bip|mtu|masq|iptables'",
			"--bip=10.233.70.1/24\n--mtu=1450\n--ip-masq=false")

		// A running Docker keeps the last good lease.
		m.Run(t, writeLease(badLeases["a command"]))
		m.Await(t, patience, "systemctl is-failed flannel-lease")
		m.Expect(t, "systemctl show --value --property MainPID docker", dockerd)
		m.Run(t, "! test -e /run/canary")
	})
}
