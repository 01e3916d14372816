package rollout

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// This file plays the programs that a rollout runs on a node: kubectl, etcdctl and a few short scripts.

const revision = "r2"

type object = map[string]any

type fakeNode struct {
	isReady, isUnschedulable bool
	version                  string
	// silentSince is when the kubelet last renewed its lease, if it has stopped.
	silentSince         time.Time
	labels, annotations object
	taints              any
	pods                []*fakePod
}

type fakePod struct {
	name, controller string
	hasBudget        bool
}

func (h *host) listed() *kubeapi.Node {
	n := &kubeapi.Node{
		Name: h.name, Ready: h.kube.isReady, BootID: h.bootID, KubeletVersion: h.kube.version,
		Unschedulable: h.kube.isUnschedulable, CordonedByApply: h.kube.annotations[kubeapi.CordonAnnotation] != nil,
		Renewed: time.Now(),
	}
	if !h.kube.silentSince.IsZero() {
		n.Renewed = h.kube.silentSince
	}
	return n
}

func (h *host) Run(ctx context.Context, c remote.Command) (out []byte, err error) {
	err = h.call(ctx, func() error {
		answer, err := h.run(c)
		if text, isText := answer.(string); isText {
			out = []byte(text)
		} else if answer != nil {
			out, _ = json.Marshal(answer)
		}
		return err
	})
	return out, err
}

func (h *host) run(c remote.Command) (any, error) {
	has := func(text string) bool { return strings.Contains(c.Script, text) }
	switch {
	case c.Script == ":":
		return nil, nil
	case c.Script == retireScript:
		h.note(h.name + " stops " + c.Args[len(c.Args)-1])
		return nil, nil
	case has("kubectl"):
		return h.kubectl(c)
	case has("etcdctl"):
		return h.etcdctl(c)
	case has("ExecMainStartTimestamp"):
		return h.switchedAt.UTC().Format("Mon 2006-01-02 15:04:05.000000 MST\n"), nil
	case has("addons.env"):
		return revision, nil
	case has("journalctl"):
		return "the log of " + c.Args[1], nil
	case c.Args[0] == record.Path:
		return record.Record{Version: record.Version, Roles: h.roles}, nil
	case c.Args[0] == roleLabelsPath && h.runsNew():
		return h.newRoleLabels, nil
	case c.Args[0] == roleLabelsPath:
		return h.roleLabels, nil
	}
	panic("no fake for " + c.Script)
}

func (h *host) etcdWorks() bool {
	isEtcd := func(p health.Problem) bool { return p.Topic == health.Etcd }
	return h.err == nil && (h.change != nil && h.runsNew() || !slices.ContainsFunc(h.problems, isEtcd))
}

func (h *host) etcdctl(c remote.Command) (any, error) {
	if !h.etcdWorks() {
		return nil, &remote.ExitError{Code: 1, Stderr: "context deadline exceeded"}
	}
	var members, reports []object
	for _, m := range h.hosts {
		if m.isMember {
			members = append(members, object{
				"ID": m.id(), "name": m.name, "peerURLs": []string{fmt.Sprintf("https://%s:2380", m.address)},
			})
			endpoint := fmt.Sprintf("https://%s:2379", m.address)
			reports = append(reports, object{"endpoint": endpoint, "health": m.etcdWorks()})
		}
	}
	byID := func(hex string) *host {
		return h.hosts[slices.IndexFunc(h.hosts, func(m *host) bool { return strconv.FormatUint(m.id(), 16) == hex })]
	}
	switch {
	case strings.Contains(c.Script, "snapshot save"):
		return "FILE", nil
	case strings.Contains(c.Script, "endpoint health"):
		return reports, nil
	case c.Args[0] == "move-leader" && h.leader == h.name:
		h.leader = byID(c.Args[1]).name
		h.note(h.leader + " leads")
	case c.Args[1] == "list":
		return object{"members": members}, nil
	case c.Args[1] == "remove":
		byID(c.Args[2]).isMember = false
		h.note(byID(c.Args[2]).name + " leaves etcd")
	}
	return nil, nil
}

func refusal(reason, message string) error {
	return &remote.ExitError{Code: 1, Stderr: "Error from server (" + reason + "): " + message + "\n"}
}

func (h *host) kubectl(c remote.Command) (any, error) {
	if h.apiErr != nil {
		return nil, h.apiErr
	}
	switch verb := c.Args[0]; {
	case strings.HasPrefix(verb, "/"):
		return h.list(verb), nil
	case verb == "get":
		return h.get(strings.TrimPrefix(c.Args[1], "--raw="))
	case verb == "create":
		return nil, h.evict(c.Args[1])
	case verb == "patch":
		h.host(strings.TrimPrefix(c.Args[1], "node/")).patch(h, strings.TrimPrefix(c.Args[3], "--patch="))
	case verb == "delete":
		h.host(strings.TrimPrefix(c.Args[1], "node/")).kube = nil
		h.note(c.Args[1] + " is deleted")
	}
	return nil, nil
}

func selected(path, field string) string {
	u, _ := url.Parse(path)
	first, _, _ := strings.Cut(u.Query().Get("fieldSelector"), ",")
	return strings.TrimPrefix(first, field+"=")
}

// list answers for the Nodes and for their leases, as they are once jq has cut them down.
func (w *world) list(path string) object {
	var items []*kubeapi.Node
	for _, h := range w.hosts {
		if name := selected(path, "metadata.name"); h.kube != nil && (name == "" || name == h.name) {
			items = append(items, h.listed())
		}
	}
	return object{"items": items}
}

func (w *world) get(path string) (any, error) {
	if strings.HasSuffix(path, "parbake-addons") {
		return object{"data": object{"applied": w.appliedRevision}}, nil
	}
	if name, isNode := strings.CutPrefix(path, "/api/v1/nodes/"); isNode {
		n := w.host(name).kube
		if n == nil {
			return nil, refusal("NotFound", "no such Node")
		}
		return object{
			"metadata": object{"labels": n.labels, "annotations": n.annotations},
			"spec":     object{"unschedulable": n.isUnschedulable, "taints": n.taints},
		}, nil
	}
	var items []object
	for _, pod := range w.host(selected(path, "spec.nodeName")).kube.pods {
		items = append(items, object{"metadata": object{
			"namespace": "shop", "name": pod.name,
			"ownerReferences": []object{{"kind": pod.controller, "controller": pod.controller != ""}},
		}})
	}
	return object{"items": items}, nil
}

func (w *world) evict(path string) error {
	for _, h := range w.hosts {
		if h.kube == nil {
			continue
		}
		i := slices.IndexFunc(h.kube.pods, func(p *fakePod) bool { return strings.Contains(path, "/"+p.name+"/") })
		switch {
		case i < 0:
		case h.kube.pods[i].hasBudget:
			return refusal("TooManyRequests", "it would violate the pod's disruption budget")
		case !strings.Contains(path, "dryRun"):
			w.note(h.kube.pods[i].name + " is evicted")
			h.kube.pods = slices.Delete(h.kube.pods, i, i+1)
		}
	}
	return nil
}

func (h *host) patch(through *host, text string) {
	var patch struct {
		Metadata struct{ Labels, Annotations object }
		Spec     object
	}
	if err := json.Unmarshal([]byte(text), &patch); err != nil {
		panic(err)
	}
	merge := func(into, from object) {
		for key, value := range from {
			if into[key] = value; value == nil {
				delete(into, key)
			}
		}
	}
	merge(h.kube.labels, patch.Metadata.Labels)
	merge(h.kube.annotations, patch.Metadata.Annotations)
	if taints, isSet := patch.Spec["taints"]; isSet {
		h.kube.taints = taints
	}
	if value, isSet := patch.Spec["unschedulable"]; isSet {
		h.kube.isUnschedulable = value == true
		h.note(fmt.Sprintf("%s is %s through %s",
			h.name, map[bool]string{true: "cordoned", false: "uncordoned"}[value == true], through.name))
	}
	if len(patch.Metadata.Labels) > 0 {
		h.note(h.name + " is relabelled")
	}
}
