package kubernetes_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

const (
	vip = "192.0.2.10"
	// failoverLimit is what the manual promises after a power cut.
	failoverLimit = 10 * time.Second
)

func vipFeature() feature {
	return feature{name: "vip", check: func(t *testing.T, s *site) {
		step(t, "it was up before the first add-on", func() { s.checkVIPCameFirst(t) })
		step(t, "it is not its holder's own address", func() { s.checkVIPIsNoSource(t, s.awaitHolder(t, planes...)) })
		step(t, "a second cluster, with no API server, has its own", func() { s.checkNeighbourCluster(t) })
		step(t, "it leaves an API server that hangs", func() { s.checkVIPLeavesHungAPIServer(t) })
		step(t, "kubectl outlives the holder, which also leads etcd", func() { s.checkVIPFailover(t) })
	}}
}

// showAddress prints the line of an address, if the machine has it.
func showAddress(address string) string { return "ip -oneline -4 address show to " + address }

// holders returns those of the machines that have the VIP.
func (s *site) holders(t *testing.T, names ...string) []string {
	t.Helper()
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return s.machines[name].Run(t, showAddress(vip)) == ""
	})
}

// awaitHolder waits until exactly one of the machines has the VIP.
func (s *site) awaitHolder(t *testing.T, names ...string) (holder string) {
	t.Helper()
	lab.Eventually(t, time.Minute, func() error {
		holders := s.holders(t, names...)
		if len(holders) != 1 {
			return fmt.Errorf("of %v, these have %s: %v", names, vip, holders)
		}
		holder = holders[0]
		return nil
	})
	return holder
}

func otherPlanes(name string) []string {
	return slices.DeleteFunc(slices.Clone(planes), func(other string) bool { return other == name })
}

func (s *site) checkVIPCameFirst(t *testing.T) {
	s.await(t, is("https://"+vip+":6443"), "config", "view", "--minify", "-o", "jsonpath={.clusters[0].cluster.server}")
	created, err := time.Parse(time.RFC3339, s.kubectl(t,
		"get", "daemonset", "kube-proxy", "--namespace=kube-system", "-o", "jsonpath={.metadata.creationTimestamp}"))
	if err != nil {
		t.Fatal(err)
	}
	var earlier string
	for _, name := range planes {
		earlier += s.machines[name].Run(t, fmt.Sprintf("journalctl -u parbake-vip -o cat --until @%d", created.Unix()))
	}
	if !strings.Contains(earlier, "holding "+vip) {
		t.Errorf("when kube-proxy was applied, no node had held the address:\n%s", earlier)
	}
}

func (s *site) checkVIPIsNoSource(t *testing.T, holder string) {
	own := s.nodes[holder].IP
	s.checkSources(t, holder)
	s.await(t, is(own+" "+own), "get", "node", holder, "-o", `jsonpath=`+
		`{.status.addresses[?(@.type=="InternalIP")].address} `+
		`{.metadata.annotations.flannel\.alpha\.coreos\.com/public-ip}`)
}

// checkSources includes the VIP itself: a connection from it would hang, and not be reset, once it has moved.
func (s *site) checkSources(t *testing.T, holder string) {
	t.Helper()
	for _, destination := range []string{lab.Services, lab.Remote, vip} {
		s.machines[holder].Expect(t, "ip -json route get "+destination+" | jq -r '.[0].prefsrc'", s.nodes[holder].IP)
	}
}

// withoutKubernetes keeps a control-plane node from running anything but etcd.
const withoutKubernetes = `systemd:
  units:
    - name: parbake-control-plane.service
      dropins: [{name: off.conf, contents: "[Service]\nExecStart=\nExecStart=/usr/bin/sleep infinity\n"}]
    - name: kubelet.service
      dropins: [{name: off.conf, contents: "[Unit]\nConditionPathExists=/run/never\n"}]
`

// neighbour has the profile's name too, as a second copy of one starter would.
const neighbour = `
version: 1
name: demo
os: fcos
butane: [off.bu]
link: {gateway: 192.0.2.1}
dns: {nameservers: [192.0.2.53]}
kubernetes: {vip: 192.0.2.40}
nodes: [{name: cp1, roles: [control-plane, etcd], ip: 192.0.2.41/24, mac: "52:54:00:00:00:41"}]
`

func (s *site) checkNeighbourCluster(t *testing.T) {
	const theirs = "192.0.2.40"
	holder := s.awaitHolder(t, planes...)
	c := parbake.NewCluster(t, neighbour, mirrors)
	c.WriteFile(t, "off.bu", []byte(withoutKubernetes))
	spec := c.Build(t)[0].Spec
	spec.Name = "neighbour"
	m := s.network.NewMachine(t, spec)
	m.PowerOn(t)
	defer m.PowerOff(t)

	m.Await(t, patience, showAddress(theirs)+" | grep secondary")
	m.Expect(t, "pgrep -c kube-apiserver || true", "0")
	m.Expect(t, showAddress(vip), "")
	s.checkAnswers(t, theirs)
	if now := s.holders(t, planes...); !slices.Equal(now, []string{holder}) {
		t.Errorf("%s went from %s to %v", vip, holder, now)
	}
	s.kubectl(t, "get", "node", "cp2")
}

// checkAnswers connects to the SSH port of an address.
func (s *site) checkAnswers(t *testing.T, address string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), failoverLimit)
	defer cancel()
	conn, err := s.network.DialContext(ctx, "tcp", address+":22")
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
}

func (s *site) checkVIPLeavesHungAPIServer(t *testing.T) {
	holder := s.awaitHolder(t, planes...)
	m := s.machines[holder]
	pid := m.Run(t, "pgrep -x kube-apiserver")
	m.Run(t, "kill -STOP "+pid)
	s.awaitHolder(t, otherPlanes(holder)...)
	m.Expect(t, showAddress(vip), "")
	s.kubectl(t, "get", "node", holder)
	m.Run(t, "kill -CONT "+pid)
	m.Await(t, patience, "! nft list table inet parbake-api-gate")
}

func (s *site) checkVIPFailover(t *testing.T) {
	holder := s.awaitHolder(t, planes...)
	s.makeEtcdLeader(t, holder)
	// Each kind of object has its own connections to etcd, and a write takes another path than a read.
	use := func() error {
		stamp := "used=" + strconv.FormatInt(time.Now().UnixNano(), 10)
		_, err := s.try("annotate", "--overwrite", "--request-timeout=2s",
			"namespace/default", "service/web", "serviceaccount/default", stamp)
		return err
	}
	lab.Eventually(t, patience, use)
	if now := s.awaitHolder(t, planes...); now != holder {
		t.Fatalf("a new leader of etcd moved the address from %s to %s", holder, now)
	}

	s.machines[holder].Run(t, "sync")
	cut := time.Now()
	s.machines[holder].PowerOff(t)
	lab.Eventually(t, time.Minute, use)
	took := time.Since(cut).Round(100 * time.Millisecond)
	t.Logf("kubectl worked again %s after %s lost power", took, holder)
	if took > failoverLimit {
		t.Errorf("that is more than %s", failoverLimit)
	}
	// An API server that still dialled the dead member would hang on one request in three.
	for range 5 {
		if err := use(); err != nil {
			t.Errorf("and then it failed again: %v", err)
		}
	}

	next := s.awaitHolder(t, otherPlanes(holder)...)
	s.powerOn(t, holder)
	s.machines[holder].Await(t, patience, etcdIsWhole)
	s.machines[holder].Await(t, patience,
		onPath+"kubectl --kubeconfig /etc/kubernetes/super-admin.conf --request-timeout=5s get --raw /readyz")
	if now := s.awaitHolder(t, planes...); now != next {
		t.Errorf("when %s came back, the address went from %s to %s", holder, next, now)
	}
}

func (s *site) makeEtcdLeader(t *testing.T, name string) {
	t.Helper()
	s.machines[name].Run(t, onPath+`
		status() { parbake-etcdctl endpoint status --write-out=fields | awk -v key="\"$1\"" '$1 == key { print $3 }'; }
		if [[ $(status Leader) != "$(status MemberID)" ]]; then
			id=$(printf %x "$(status MemberID)")
			(set -a; . /etc/etcd/etcd.env; etcdctl move-leader "$id")
		fi
		[[ $(status Leader) =~ ^[1-9] && $(status Leader) == "$(status MemberID)" ]]`)
}
