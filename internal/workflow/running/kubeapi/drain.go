package kubeapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// Cordon keeps new pods off a Node. One that a user has cordoned stays theirs.
func (a API) Cordon(ctx context.Context, name string) error {
	return a.editNode(ctx, name, func(n *editedNode) *nodePatch {
		if n.Spec.Unschedulable {
			return nil
		}
		return &nodePatch{annotations: object{CordonAnnotation: "true"}, spec: object{"unschedulable": true}}
	})
}

// Uncordon lifts a cordon that Cordon has set, and no other.
func (a API) Uncordon(ctx context.Context, name string) error {
	return a.editNode(ctx, name, func(n *editedNode) *nodePatch {
		if _, isOurs := n.Metadata.Annotations[CordonAnnotation]; !isOurs {
			return nil
		}
		return &nodePatch{annotations: object{CordonAnnotation: nil}, spec: object{"unschedulable": nil}}
	})
}

// DeleteNode deletes a Node, if it exists.
func (a API) DeleteNode(ctx context.Context, name string) error {
	_, err := a.Kubectl(ctx, nil, "delete", "node/"+name, "--ignore-not-found", "--wait=false")
	return err
}

// A Pod is one that has to leave a node.
type Pod struct {
	Namespace, Name, UID string
	// HasController is set if something makes a new pod in its place.
	HasController bool
	// IsEnding is set once it has been evicted or deleted.
	IsEnding bool
}

func (p Pod) String() string { return p.Namespace + "/" + p.Name }

// PodsToDrain lists a node's pods, but for those that have ended, and those that belong to the node:
// a DaemonSet's, and the static ones. Source: filters.go in k8s.io/kubectl/pkg/drain.
func (a API) PodsToDrain(ctx context.Context, node string) ([]Pod, error) {
	selector := "spec.nodeName=" + node + ",status.phase!=Succeeded,status.phase!=Failed"
	out, err := a.Kubectl(ctx, nil, "get", "--raw=/api/v1/pods?fieldSelector="+url.QueryEscape(selector))
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []struct {
			Metadata struct {
				Namespace, Name, UID, DeletionTimestamp string
				Annotations                             map[string]string
				OwnerReferences                         []struct {
					Kind       string
					Controller bool
				}
			}
		}
	}
	if err := json.Unmarshal(out, &list); err != nil {
		return nil, fmt.Errorf("the list of pods: %w", err)
	}
	var pods []Pod
	for _, item := range list.Items {
		meta := item.Metadata
		controller := ""
		for _, owner := range meta.OwnerReferences {
			if owner.Controller {
				controller = owner.Kind
			}
		}
		if _, isStatic := meta.Annotations["kubernetes.io/config.mirror"]; !isStatic && controller != "DaemonSet" {
			pods = append(pods, Pod{
				Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID,
				HasController: controller != "", IsEnding: meta.DeletionTimestamp != "",
			})
		}
	}
	return pods, nil
}

// EvictOptions adjust an eviction.
type EvictOptions struct {
	// DryRun only asks whether the pod may go.
	DryRun bool
}

// Evict asks for a pod to go, and returns the reason if a disruption budget forbids it.
// Source: pkg/registry/core/pod/storage/eviction.go in k8s.io/kubernetes.
func (a API) Evict(ctx context.Context, pod Pod, options EvictOptions) (refusal string, err error) {
	eviction, _ := json.Marshal(object{ // maps of strings always encode
		"apiVersion": "policy/v1",
		"kind":       "Eviction",
		"metadata":   object{"namespace": pod.Namespace, "name": pod.Name},
		// A StatefulSet's next pod has the same name.
		"deleteOptions": object{"preconditions": object{"uid": pod.UID}},
	})
	path := "/api/v1/namespaces/" + pod.Namespace + "/pods/" + pod.Name + "/eviction"
	if options.DryRun {
		path += "?dryRun=All"
	}
	_, err = a.Kubectl(ctx, eviction, "create", "--raw="+path, "--filename=-")
	if message, isRefused := serverError(err, "TooManyRequests"); isRefused {
		return message, nil
	}
	if _, isGone := serverError(err, "NotFound"); isGone {
		return "", nil
	}
	return "", err
}

// serverError returns the API server's message, if it has answered with that reason.
// Source: StandardErrorMessage in k8s.io/kubectl/pkg/cmd/util.
func serverError(err error, reason string) (message string, found bool) {
	if exit, ok := errors.AsType[*remote.ExitError](err); ok {
		_, message, found = strings.Cut(exit.Stderr, "Error from server ("+reason+"): ")
	}
	return strings.TrimSpace(message), found
}
