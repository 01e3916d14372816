package rotation

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/pkg/project"
)

// settleAnew runs Settle as a new run of apply would, on a clock that does not make the test wait.
func settleAnew(t *testing.T, api kubeapi.API, p *project.Project) (err error) {
	p = must(project.Open(p.Cluster().Path, project.Options{}))
	must(p.ExistingSecrets())
	synctest.Test(t, func(t *testing.T) { err = Settle(t.Context(), api, p, func(string) {}) })
	return err
}

var restarts = []string{"patch daemonset/kube-proxy", "patch daemonset/kube-flannel", "patch deployment/coredns"}

func TestSettleRestartsTheAddonsOnceAndIsThenFree(t *testing.T) {
	for step, want := range [][]string{
		nil,
		slices.Concat(restarts, []string{"apply"}),
		slices.Concat(restarts, []string{"apply"}),
		slices.Concat([]string{"delete configmap " + clientCAsMap}, restarts, []string{"apply"}),
	} {
		p, bundle := projectAt(t, step, project.Options{})
		f := newFakeAPI(bundle)
		if err := settleAnew(t, f.api(), p); err != nil || !slices.Equal(f.writes, want) {
			t.Errorf("step %d: got %q and %v", step, f.writes, err)
		}
		// An API with no shell would panic.
		if err := settleAnew(t, kubeapi.API{}, p); err != nil {
			t.Error(err)
		}
	}
}

func TestSettleCarriesOnAfterAnInterruptionAnywhere(t *testing.T) {
	for cut := 1; ; cut++ {
		p, bundle := projectAt(t, 1, project.Options{})
		f, calls := newFakeAPI(bundle), 0
		f.before = func(string) error {
			if calls++; calls == cut {
				return remote.ErrLost
			}
			return nil
		}
		err := settleAnew(t, f.api(), p)
		if err == nil {
			return
		}
		if !errors.Is(err, remote.ErrLost) {
			t.Fatal(err)
		}
		if err := settleAnew(t, f.api(), p); err != nil || !slices.Equal(f.writes, append(restarts, "apply")) {
			t.Errorf("cut at call %d: got %q and %v", cut, f.writes, err)
		}
	}
}

func TestSettleTakesAnotherOperatorsWord(t *testing.T) {
	p, bundle := projectAt(t, 1, project.Options{})
	f := newFakeAPI(bundle)
	f.settled = `{"data": {"settled": "` + stampOf(bundle) + `"}}`
	if err := settleAnew(t, f.api(), p); err != nil || f.writes != nil {
		t.Errorf("got %q and %v", f.writes, err)
	}
}

func TestAnAddonThatIsReplacedMeanwhileIsStampedAgain(t *testing.T) {
	p, bundle := projectAt(t, 1, project.Options{})
	f := newFakeAPI(bundle)
	f.before = func(string) error {
		if len(f.writes) < len(restarts) {
			return nil
		}
		f.before = nil
		f.addons[0].Spec.Template.Metadata.Annotations = nil
		return &remote.ExitError{Code: 1, Stderr: "connection refused"}
	}
	want := slices.Concat(restarts, restarts[:1], []string{"apply"})
	if err := settleAnew(t, f.api(), p); err != nil || !slices.Equal(f.writes, want) {
		t.Errorf("got %q and %v", f.writes, err)
	}
}

func TestSettleGivesUpAndSaysOnWhat(t *testing.T) {
	p, bundle := projectAt(t, 1, project.Options{})
	for want, spoil := range map[string]func(*fakeAPI){
		"has not put the authorities into kube-root-ca.crt":       func(f *fakeAPI) { f.rootCA = "another" },
		"deployment/coredns has 1 of 3 pods new, and 2 available": func(f *fakeAPI) { f.stuck = true },
	} {
		f := newFakeAPI(bundle)
		spoil(f)
		if err := settleAnew(t, f.api(), p); err == nil || !strings.Contains(err.Error(), want) || f.settled != "" {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
