package kubeapi

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Marks are changes to a Node's labels, as KEY=VALUE, and to its taints, as KEY=VALUE:EFFECT or KEY:EFFECT.
// One is dropped only while it has that value, since another value is someone else's.
type Marks struct {
	DropLabels, SetLabels []string
	DropTaints, SetTaints []string
}

// IsEmpty reports whether the marks change nothing.
func (m Marks) IsEmpty() bool {
	return len(m.DropLabels)+len(m.SetLabels)+len(m.DropTaints)+len(m.SetTaints) == 0
}

// Mark changes a Node's labels and taints. A Node that does not exist gets its own when it registers.
func (a API) Mark(ctx context.Context, name string, marks Marks) error {
	if marks.IsEmpty() {
		return nil
	}
	return a.editNode(ctx, name, func(n *editedNode) *nodePatch {
		patch := &nodePatch{labels: object{}}
		for _, label := range marks.DropLabels {
			if key, value, _ := strings.Cut(label, "="); n.Metadata.Labels[key] == value {
				patch.labels[key] = nil
			}
		}
		for _, label := range marks.SetLabels {
			key, value, _ := strings.Cut(label, "=")
			patch.labels[key] = value
		}
		if len(marks.DropTaints)+len(marks.SetTaints) > 0 {
			patch.spec = object{"taints": marks.applyTo(n.Spec.Taints)}
		}
		return patch
	})
}

type taint struct {
	Key       string `json:"key"`
	Value     string `json:"value,omitempty"`
	Effect    string `json:"effect"`
	TimeAdded string `json:"timeAdded,omitempty"`
}

func parseTaint(text string) (t taint) {
	text, t.Effect, _ = strings.Cut(text, ":")
	t.Key, t.Value, _ = strings.Cut(text, "=")
	return t
}

// collides reports whether a Node can have only one of two taints.
func (t taint) collides(other taint) bool { return t.Key == other.Key && t.Effect == other.Effect }

func (m Marks) applyTo(taints []taint) []taint {
	for _, text := range m.DropTaints {
		dropped := parseTaint(text)
		isDropped := func(t taint) bool { return t.collides(dropped) && t.Value == dropped.Value }
		taints = slices.DeleteFunc(taints, isDropped)
	}
	for _, text := range m.SetTaints {
		added := parseTaint(text)
		taints = append(slices.DeleteFunc(taints, added.collides), added)
	}
	return taints
}

type object = map[string]any

type editedNode struct {
	Metadata struct {
		ResourceVersion     string
		Labels, Annotations map[string]string
	}
	Spec struct {
		Unschedulable bool
		Taints        []taint
	}
}

// A nodePatch is a JSON merge patch, in which nil removes a key.
type nodePatch struct{ labels, annotations, spec object }

// editNode patches a Node, if it exists and the edit gives a patch. It fails if the Node changes in between.
func (a API) editNode(ctx context.Context, name string, edit func(*editedNode) *nodePatch) error {
	out, err := a.Kubectl(ctx, nil, "get", "--raw=/api/v1/nodes/"+name)
	if _, isGone := serverError(err, "NotFound"); isGone {
		return nil
	} else if err != nil {
		return err
	}
	var node editedNode
	if err := json.Unmarshal(out, &node); err != nil {
		return fmt.Errorf("the Node %s: %w", name, err)
	}
	patch := edit(&node)
	if patch == nil {
		return nil
	}
	metadata := object{"resourceVersion": node.Metadata.ResourceVersion}
	document := object{"metadata": metadata}
	if len(patch.labels) > 0 {
		metadata["labels"] = patch.labels
	}
	if len(patch.annotations) > 0 {
		metadata["annotations"] = patch.annotations
	}
	if len(patch.spec) > 0 {
		document["spec"] = patch.spec
	}
	text, _ := json.Marshal(document) // maps of strings always encode
	_, err = a.Kubectl(ctx, nil, "patch", "node/"+name, "--type=merge", "--patch="+string(text))
	return err
}
