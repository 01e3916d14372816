package rotation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
)

// addons are those of parbake's that talk to the API. A cluster need not have all.
var addons = []string{"daemonset/kube-proxy", "daemonset/kube-flannel", "deployment/coredns"}

// stampAnnotation is on an add-on's pod template, so that a new value replaces the pods.
const stampAnnotation = "parbake.github.io/secrets"

// A workload is what is read of a DaemonSet or a Deployment.
type workload struct {
	Kind     string
	Metadata struct {
		Name       string
		Generation int
	}
	Spec struct {
		Replicas int
		Template struct {
			Metadata struct{ Annotations map[string]string }
		}
	}
	Status struct {
		ObservedGeneration int

		DesiredNumberScheduled, UpdatedNumberScheduled, NumberAvailable int
		Replicas, UpdatedReplicas, AvailableReplicas                    int
	}
}

func (w *workload) name() string { return strings.ToLower(w.Kind) + "/" + w.Metadata.Name }

// lacks says what its rolling update has yet to do, or nothing.
// Source: the status viewers in pkg/polymorphichelpers/rollout_status.go of k8s.io/kubectl.
func (w *workload) lacks() string {
	s := w.Status
	wanted, updated, available := s.DesiredNumberScheduled, s.UpdatedNumberScheduled, s.NumberAvailable
	if w.Kind == "Deployment" {
		wanted, updated, available = w.Spec.Replicas, s.UpdatedReplicas, s.AvailableReplicas
	}
	switch {
	case s.ObservedGeneration < w.Metadata.Generation:
		return w.name() + " has not begun to restart"
	case updated < wanted || available < wanted || s.Replicas > updated:
		return fmt.Sprintf("%s has %d of %d pods new, and %d available", w.name(), updated, wanted, available)
	}
	return ""
}

// restartAddons has each add-on's own rolling update replace its pods. Services and DNS go on meanwhile: the kernel
// keeps the rules of kube-proxy and the routes of flannel, and CoreDNS has a pod to spare.
//
// It stamps an add-on again if parbake-addons replaces it in the meantime, which would call off the update.
func restartAddons(ctx context.Context, api kubeapi.API, stamp string) error {
	patch := fmt.Sprintf(`{"spec": {"template": {"metadata": {"annotations": {%q: %q}}}}}`, stampAnnotation, stamp)
	return await(ctx, func() (string, error) {
		workloads, err := listAddons(ctx, api)
		if err != nil {
			return "", err
		}
		var lacking []string
		for _, w := range workloads {
			lacks := w.lacks()
			if w.Spec.Template.Metadata.Annotations[stampAnnotation] != stamp {
				_, err := api.Kubectl(ctx, nil, inKubeSystem, "patch", w.name(), "--type=merge", "--patch="+patch)
				if err != nil {
					return "", err
				}
				lacks = w.name() + " has not begun to restart"
			}
			if lacks != "" {
				lacking = append(lacking, lacks)
			}
		}
		return strings.Join(lacking, ", and "), nil
	})
}

func listAddons(ctx context.Context, api kubeapi.API) ([]*workload, error) {
	text, err := api.Kubectl(ctx, nil, inKubeSystem, "get", "daemonsets,deployments", "--output=json")
	if err != nil {
		return nil, err
	}
	var list struct{ Items []*workload }
	if err := json.Unmarshal(text, &list); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(w *workload) bool { return !slices.Contains(addons, w.name()) }), nil
}
