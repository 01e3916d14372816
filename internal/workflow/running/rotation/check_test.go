package rotation

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/project"
	"github.com/parbake/parbake/pkg/secrets"
)

// A scene is a cluster that has applied a step, with the machines cp1, w1, spot-a and spot-b.
type scene struct {
	*check
	api *fakeAPI
	// certificates are what each kubelet has in its store.
	certificates map[string]string
	told         diag.List
}

func newScene(t *testing.T, step int) *scene {
	s := &scene{certificates: map[string]string{}}
	p, bundle := projectAt(t, step, project.Options{Report: s.told.Add})
	s.told = nil
	s.api = newFakeAPI(bundle)
	s.api.settled = `{"data": {"settled": "` + stampOf(bundle) + `"}}`
	s.check = &check{project: p, present: bundle, survey: &fleet.Survey{}, logout: func(*fleet.Machine) {}}
	s.login = func(_ context.Context, m *fleet.Machine) (remote.Shell, error) {
		return remotetest.Func(func(c remote.Command) ([]byte, error) {
			if c.Script == kubeletCertificates {
				return []byte(s.certificates[m.Name]), nil
			}
			return s.api.run(c)
		}), nil
	}
	for _, name := range []string{"cp1", "w1", "spot-a", "spot-b"} {
		node, _, _ := strings.Cut(name, "-")
		m := &fleet.Machine{
			Name: name, Node: p.Cluster().Node(node), Kube: &kubeapi.Node{},
			Digest: "same", WantedDigest: "same", Facts: record.Facts{},
			Health: &health.Report{}, Transaction: &transaction.State{},
		}
		m.Facts.SetEpochs(bundle.State().Epochs())
		s.survey.Machines = append(s.survey.Machines, m)
	}
	return s
}

func (s *scene) w1() *fleet.Machine { return s.survey.Machines[1] }

func (s *scene) verdict(t *testing.T) string {
	var lines []string
	for _, laggard := range must(s.judge(t.Context())) {
		lines = append(lines, laggard.Name+": "+laggard.Reason)
	}
	return strings.Join(lines, "\n")
}

func unreachable(s *scene) {
	*s.w1() = fleet.Machine{Name: "w1", Node: s.w1().Node, Err: remote.ErrUnreachable}
}

func TestWhatHoldsUpAStep(t *testing.T) {
	for _, test := range []struct {
		spoil func(*scene)
		want  string
	}{
		{func(s *scene) { s.w1().Transaction.Phase = transaction.Reverted }, ""},
		{unreachable, "w1: it does not answer"},
		{func(s *scene) { s.w1().Digest = "older" }, "w1: does not have the file's config"},
		{func(s *scene) { s.w1().Transaction.Phase = transaction.Trial }, "w1: is in the middle of a change (trial)"},
		{func(s *scene) { *s.w1() = fleet.Machine{Name: "w1"} }, "w1: is in the cluster, and not in the file"},
		{func(s *scene) { s.survey.APIErr = errors.New("down") }, "the API: cannot list the machines: down"},
		{func(s *scene) { s.api.settled = "" }, "the add-ons: have yet to restart with the present secrets"},
	} {
		s := newScene(t, 3)
		test.spoil(s)
		if got := s.verdict(t); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestWhatHoldsUpAnUndo(t *testing.T) {
	const ahead = "w1: has yet to follow the last undo"
	at := func(epochs ...int) func(*scene) { return func(s *scene) { s.w1().Facts.SetEpochs(epochs) } }
	for i, test := range []struct {
		step  int
		spoil func(*scene)
		want  string
	}{
		{2, at(1, 2), ""},
		{2, unreachable, ""},
		{2, at(2), ahead},
		{1, func(s *scene) { clear(s.w1().Facts) }, ""},
		{1, unreachable, "w1: it does not answer"},
		{1, at(2, 1), ahead},
	} {
		s := newScene(t, test.step)
		s.options.Undo = true
		s.next = must(s.present.Undo(s.project.Cluster(), nil))
		test.spoil(s)
		if got := s.verdict(t); got != test.want {
			t.Errorf("case %d: got %q, want %q", i, got, test.want)
		}
	}
}

func TestARefusalStaysShort(t *testing.T) {
	refusal := &BehindError{Step: "step 2"}
	for i := range 5000 {
		refusal.Behind = append(refusal.Behind,
			Laggard{fmt.Sprint("w", i), "is old"}, Laggard{fmt.Sprint("x", i), fmt.Sprint("is off at ", i)})
	}
	if text := refusal.Error(); !strings.Contains(text, "w[0-4999]: is old") || len(text) > 1000 {
		t.Errorf("got %.2000s", text)
	}
}

const (
	before = "2030-01-01T11:59:59Z"
	after  = "2030-01-01T12:00:01Z"
)

func pod(name, volume, statuses, state string) string {
	return fmt.Sprintf(`{"metadata": {"namespace": "n", "name": %q}, "spec": {"volumes": [%s]}, `+
		`"status": {%q: [{"state": %s}]}}`, name, volume, statuses, state)
}

func TestStepTwoNamesThePodsThatKnowOnlyTheOldAuthority(t *testing.T) {
	const token = `{"projected": {"sources": [{"serviceAccountToken": {"path": "token"}}, {"configMap": {}}]}}`
	since := func(at string) string { return `{"running": {"startedAt": "` + at + `"}}` }
	s := newScene(t, 1)
	s.api.lists = map[string]string{"pods": strings.Join([]string{
		pod("old", token, "containerStatuses", since(before)),
		pod("sidecar", token, "initContainerStatuses", since(before)),
		pod("new", token, "containerStatuses", since(after)),
		pod("done", token, "containerStatuses", `{"terminated": {"startedAt": "`+before+`"}}`),
		pod("tokenless", `{"emptyDir": {}}`, "containerStatuses", since(before)),
		`{"metadata": {"namespace": "n", "name": "pending"}, "spec": {}, "status": {}}`,
	}, ",")}
	if s.verdict(t) != "" || len(s.told) != 1 || !strings.HasSuffix(s.told[0].Message, "step 2:\n  n/old, n/sidecar") {
		t.Errorf("got %s", s.told)
	}
}

func TestStepThreeNamesWhatStillHasOldCredentials(t *testing.T) {
	s := newScene(t, 2)
	secret := `{"metadata": {"namespace": "n", "name": %q, "creationTimestamp": %q}}`
	s.api.lists = map[string]string{"secrets": fmt.Sprintf(secret+","+secret, "ci", before, "redone", after)}
	kubelet := secrets.Request{Authority: secrets.Kubernetes, CommonName: "system:node:spot"}
	renewed := s.present.Renew(time.Now().AddDate(0, 0, 1))
	s.certificates["spot-a"] = renewed.Issue(kubelet).Cert
	s.certificates["spot-b"] = s.present.Issue(kubelet).Cert + s.present.AlsoTrusted().Issue(kubelet).Cert
	lists := func(names string) bool { return strings.Contains(s.told.String()+"\n", ":\n  "+names+"\n") }
	if s.verdict(t) != "" || len(s.told) != 2 || !lists("n/ci") || !lists("spot-b") {
		t.Errorf("got %s", s.told)
	}
}
