package status

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/etcdapi"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/project"
)

var (
	now         = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	aSysctl     = drift.Difference{Name: "/etc/sysctl.d/90-parbake.conf", How: drift.Changed, Effect: record.Live}
	aRelease    = drift.Difference{Name: "osRelease", How: drift.Changed, Detail: "1, not 2", Effect: record.Reboot}
	errNoAnswer = fmt.Errorf("%w: no route to host", remote.ErrUnreachable)
	firstNode   = netip.MustParseAddr("10.0.0.1")
)

// inOrder returns a cluster of cp1 and workers, and a survey that finds nothing amiss.
func inOrder(t *testing.T, workers int) (*cluster.Cluster, *fleet.Survey) {
	t.Helper()
	file := "version: 1\nname: demo\nos: flatcar\nnodes:\n" +
		"- {name: cp1, roles: [control-plane], ip: 10.0.0.1}\n- {name: w1}\n"
	p, err := project.Parse(t.TempDir()+"/cluster.yaml", []byte(file), project.Options{})
	if err != nil {
		t.Fatal(err)
	}
	c, survey := p.Cluster(), &fleet.Survey{}
	for i, address := 0, firstNode; i <= workers; i, address = i+1, address.Next() {
		survey.Machines = append(survey.Machines, &fleet.Machine{
			Name: fmt.Sprintf("w%d", i), Node: c.Node("w1"), Address: address, Chosen: true,
			Kube:   &kubeapi.Node{Ready: true},
			Digest: "sha256:a", WantedDigest: "sha256:a",
			Health: &health.Report{}, Transaction: &transaction.State{},
		})
	}
	cp := survey.Machines[0]
	cp.Name, cp.Node, cp.Member = "cp1", c.Node("cp1"), &etcdapi.Member{}
	cp.Health = &health.Report{Certificate: "/etc/etcd/member.crt", Expiry: now.Add(100*24*time.Hour + time.Hour)}
	return c, survey
}

func switchOff(m *fleet.Machine) {
	err := &fleet.LoginError{Address: m.Address, Err: errNoAnswer}
	*m = fleet.Machine{Name: m.Name, Node: m.Node, Address: m.Address, Chosen: true, Err: err}
}

func TestVerdicts(t *testing.T) {
	type machine = *fleet.Machine
	for _, test := range []struct {
		name    string
		change  func(machine)
		inOrder bool
		says    string
	}{
		{"as it should be", func(machine) {}, true, "healthy  100 days      same"},
		{"off", switchOff, false, "at 10.0.0.1, it does not answer"},
		{"not inspected", func(m machine) { m.Err = errors.New("no jq") }, false, "1 not inspected"},
		{"a hand edit", func(m machine) { m.Differences = drift.Differences{aSysctl} }, false, "edited by hand (live)"},
		{"a new release", func(m machine) { m.Differences = drift.Differences{aRelease} }, false, "differs (reboot)"},
		{"another config", func(m machine) { m.Digest = "sha256:b" }, false, "differs"},
		{"the first release", func(m machine) { m.Digest = "" }, false, "it has no record"},
		{"an older file", func(m machine) {
			m.Digest = "sha256:b"
			m.Transaction.Superseded = []string{"sha256:a"}
		}, false, "newer than the file"},
		{"a file to which the node has returned", func(m machine) {
			m.Transaction.Superseded = []string{"sha256:a"}
		}, true, "same"},
		{"a trial", func(m machine) { m.Transaction.Phase = transaction.Trial }, false, "same, change not confirmed"},
		{"half a switch", func(m machine) {
			m.Transaction.Phase = transaction.Switching
			m.Differences = drift.Differences{aSysctl}
		}, false, "differs (live), change not confirmed"},
		{"a revert to the file's config", func(m machine) {
			m.Transaction = &transaction.State{Phase: transaction.Reverted, Reason: "no confirmation came"}
		}, true, "the last change was reverted: no confirmation came"},
		{"cordoned by apply", func(m machine) { m.Kube.CordonedByApply = true }, false, "apply has cordoned it"},
		{"cordoned by a person", func(m machine) { m.Kube.Unschedulable = true }, true, "same"},
		{"not Ready", func(m machine) { m.Kube.Ready = false }, false, "its Node is not Ready"},
		{"no Node", func(m machine) { m.Kube = nil }, false, "the API has no Node"},
		{"no member", func(m machine) { m.Member = nil }, false, "not a member of etcd"},
		{"a learner", func(m machine) { m.Member.Learner = true }, false, "has no vote"},
		{"removed from the file", func(m machine) {
			*m = fleet.Machine{Name: "old", Chosen: true, Kube: m.Kube}
		}, false, "not in the file"},
		{"amiss, and not chosen", func(m machine) { switchOff(m); m.Chosen = false }, true, "1 node: 1 in order."},
	} {
		t.Run(test.name, func(t *testing.T) {
			c, survey := inOrder(t, 1)
			test.change(survey.Machines[0])
			report := Of(c, survey, now)
			if text := report.Text(); report.InOrder != test.inOrder || !strings.Contains(text, test.says) {
				t.Errorf("in order is %t; want %t and %q in:\n%s", report.InOrder, test.inOrder, test.says, text)
			}
		})
	}
}

func TestAnAPIThatIsDownIsNoFaultOfEachNode(t *testing.T) {
	c, survey := inOrder(t, 1)
	survey.APIErr = errors.New("cp1: connection refused")
	survey.UnlistedPools = []string{"spot"}
	survey.Machines[1].Kube = nil
	report := Of(c, survey, now)
	if report.InOrder || !report.Nodes[1].Healthy {
		t.Errorf("got %+v", report)
	}
	for _, want := range []string{
		"does not list the Nodes: cp1: connection refused",
		"--address spot/MACHINE=ADDRESS",
	} {
		if !strings.Contains(report.Text(), want) {
			t.Errorf("no %q in:\n%s", want, report.Text())
		}
	}
}

func TestToSeeNothingIsNotInOrder(t *testing.T) {
	c, _ := inOrder(t, 0)
	if report := Of(c, &fleet.Survey{UnlistedPools: []string{"spot"}}, now); report.InOrder {
		t.Errorf("it is in order:\n%s", report.Text())
	}
}

func TestThousandsOfAlikeNodesTakeAFewLines(t *testing.T) {
	c, survey := inOrder(t, 5000)
	for _, m := range survey.Machines[1:] {
		m.Digest = "sha256:b"
		m.Differences = drift.Differences{aSysctl}
	}
	for _, m := range survey.Machines[4001:] {
		switchOff(m)
	}
	survey.Machines[7].Health.Problems = []health.Problem{{Topic: "kubelet.service", Message: "it has failed"}}

	const want = `NODE               ADDRESS       HEALTH       CERTIFICATES  CONFIG
cp1                10.0.0.1      healthy      100 days      same
w[1-6], w[8-4000]  (3999 nodes)  healthy      -             differs (live)
w7                 10.0.0.8      unhealthy    -             differs (live)
w[4001-5000]       (1000 nodes)  unreachable  -             -

w[1-4000]:
  changed   live     /etc/sysctl.d/90-parbake.conf

w7:
  kubelet.service: it has failed

w[4001-5000]:
  at ADDRESS, it does not answer: no route to host

5001 nodes: 1 in order, 1000 unreachable, 1 unhealthy, 4000 not as in the file.
`
	if got := Of(c, survey, now).Text(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestANodeCannotRedrawTheTerminal(t *testing.T) {
	const trick = "x\x1b[2J\r\u202e\n2 nodes: 2 in order."
	c, survey := inOrder(t, 2)
	survey.APIErr = errors.New(trick)
	survey.Machines[0].Err = errors.New(trick)
	survey.Machines[2] = &fleet.Machine{Name: trick, Chosen: true}
	m := survey.Machines[1]
	m.Health.Problems = []health.Problem{{Topic: trick, Message: trick}}
	m.Differences = drift.Differences{{Name: trick, How: drift.Unwanted, Detail: trick, Effect: record.Live}}
	m.Transaction = &transaction.State{Phase: transaction.Reverted, Reason: trick}

	text := Of(c, survey, now).Text()
	if strings.ContainsAny(text, "\x1b\r\u202e") || strings.Contains(text, "\n2 nodes") {
		t.Errorf("got %q", text)
	}
}

func TestTheJSONIsThatOfTheWholeReport(t *testing.T) {
	c, survey := inOrder(t, 2)
	survey.APIErr = errors.New(`"nodes": [`)
	survey.Machines[1].Differences = drift.Differences{aSysctl}
	for _, report := range []*Report{Of(c, survey, now), Of(c, &fleet.Survey{}, now)} {
		var got strings.Builder
		want, err := indented(report, "")
		if err = errors.Join(err, report.WriteJSON(&got)); err != nil || got.String() != string(want) {
			t.Errorf("got error %v and:\n%s\nwant:\n%s", err, &got, want)
		}
	}
}
