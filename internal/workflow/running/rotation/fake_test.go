package rotation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/project"
	"github.com/parbake/parbake/pkg/secrets"
)

const clusterFile = `version: 1
name: demo
os: flatcar
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11}
  - {name: w1, ip: 192.0.2.21}
pools: [{name: spot}]
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// projectAt returns a project that has taken so many steps.
func projectAt(t *testing.T, steps int, options project.Options) (*project.Project, *secrets.Bundle) {
	path := filepath.Join(t.TempDir(), "cluster.yaml")
	if err := os.WriteFile(path, []byte(clusterFile), 0o644); err != nil {
		t.Fatal(err)
	}
	p := must(project.Open(path, options))
	bundle := must(p.Secrets(t.Context()))
	for range steps {
		bundle = must(bundle.Rotate(p.Cluster(), time.Now(), nil))
		if err := p.ReplaceSecrets(bundle); err != nil {
			t.Fatal(err)
		}
	}
	return p, bundle
}

// A fakeAPI is kubectl in front of a cluster whose controllers take one step with each question.
type fakeAPI struct {
	rootCA string
	// elections is how many more reads still see the old leader's kube-root-ca.crt.
	elections int
	settled   string
	addons    []*workload
	// stuck keeps every new pod from becoming available.
	stuck bool
	// lists holds the items of "get pods" and "get secrets", in JSON.
	lists map[string]string
	// writes has a line for each change.
	writes []string
	// before, if set, sees each call, and may fail it.
	before func(call string) error
}

const published = "2030-01-01T12:00:00Z"

func newFakeAPI(bundle *secrets.Bundle) *fakeAPI {
	f := &fakeAPI{rootCA: compile.PodTrust(bundle), elections: 3}
	for _, name := range []string{
		"DaemonSet/kube-proxy", "DaemonSet/kube-flannel", "Deployment/coredns", "Deployment/someone-elses",
	} {
		w := &workload{}
		w.Kind, w.Metadata.Name, _ = strings.Cut(name, "/")
		w.Spec.Replicas, w.Status.DesiredNumberScheduled = 3, 3
		setUpdated(w, 3, 3)
		f.addons = append(f.addons, w)
	}
	return f
}

func setUpdated(w *workload, updated, available int) {
	w.Status.UpdatedNumberScheduled, w.Status.UpdatedReplicas = updated, updated
	w.Status.NumberAvailable, w.Status.AvailableReplicas = available, available
}

func (f *fakeAPI) api() kubeapi.API { return kubeapi.API{Shell: remotetest.Func(f.run)} }

func (f *fakeAPI) run(c remote.Command) ([]byte, error) {
	words := slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	call := strings.Join(words, " ")
	if f.before != nil {
		if err := f.before(call); err != nil {
			return nil, err
		}
	}
	_, last, _ := strings.Cut(c.Args[len(c.Args)-1], "=")
	switch {
	case call == "get configmap "+settledMap:
		return []byte(f.settled), nil
	case call == "get configmap "+rootCAMap:
		trust := f.rootCA
		if f.elections--; f.elections >= 0 {
			trust = "the old authority"
		}
		return fmt.Appendf(nil, `{"metadata": {"managedFields": [{"time": %q}]}, "data": {"ca.crt": %q}}`,
			published, trust), nil
	case call == "get daemonsets,deployments":
		defer f.control()
		return json.Marshal(map[string]any{"items": f.addons})
	case words[0] == "get":
		var list any
		var out bytes.Buffer
		if err := json.Unmarshal([]byte(`{"items": [`+f.lists[words[1]]+`]}`), &list); err != nil {
			return nil, err
		}
		err := must(template.New("").Parse(strings.TrimPrefix(last, "go-template="))).Execute(&out, list)
		return out.Bytes(), err
	case words[0] == "patch":
		if f.elections >= 0 {
			call += " too early"
		}
		w := f.addons[slices.IndexFunc(f.addons, func(w *workload) bool { return w.name() == words[1] })]
		w.Metadata.Generation++
		f.writes = append(f.writes, call)
		return nil, json.Unmarshal([]byte(last), w)
	case call == "apply":
		f.settled = string(c.Input)
		if slices.ContainsFunc(f.addons, func(w *workload) bool {
			return w.Status.ObservedGeneration < w.Metadata.Generation || w.Status.UpdatedReplicas < 3
		}) {
			call += " too early"
		}
	}
	f.writes = append(f.writes, call)
	return nil, nil
}

// control takes each rolling update one pod further.
func (f *fakeAPI) control() {
	for _, w := range f.addons {
		switch updated := w.Status.UpdatedReplicas; {
		case w.Status.ObservedGeneration < w.Metadata.Generation:
			w.Status.ObservedGeneration = w.Metadata.Generation
			setUpdated(w, 1, 2)
		case f.stuck:
		case updated < 3:
			setUpdated(w, updated+1, 2)
		default:
			setUpdated(w, 3, 3)
		}
	}
}
