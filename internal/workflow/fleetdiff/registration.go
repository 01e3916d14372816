package fleetdiff

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
)

// This file finds the changes to a Node object that re-imaging alone does not bring about.

// mustRegisterAgain reports whether a node's labels or taints change, or it leaves Kubernetes.
// A kubelet sets them only on a Node that it creates.
func mustRegisterAgain(before, after node) bool {
	if !before.joinsKubernetes() {
		return false
	}
	return !after.joinsKubernetes() ||
		!slices.Equal(before.list(record.KubeletLabels), after.list(record.KubeletLabels)) ||
		!slices.Equal(before.list(record.KubeletTaints), after.list(record.KubeletTaints))
}

func (n node) joinsKubernetes() bool {
	_, joins := n.record.Facts[record.KubeletLabels]
	return joins
}

// list returns the members of a fact that is a list, sorted.
func (n node) list(fact record.Fact) []string {
	if n.record.Facts[fact] == "" {
		return nil
	}
	return slices.Compact(sorted(strings.Split(n.record.Facts[fact], ",")))
}

// nodeLabelsFile holds the labels that the control plane gives to nodes. It grows with the fleet, so no record has it.
const nodeLabelsFile = "/etc/parbake/node-labels.json"

// withStaleLabels lists the nodes and pools that lose a label which the control plane gave them,
// or get another value for one. The control plane only adds what a node lacks.
func withStaleLabels(before, after node) (names []string) {
	oldText := before.config.Get(nodeLabelsFile).Contents
	newText := after.config.Get(nodeLabelsFile).Contents
	if oldText == newText || newText == "" {
		return nil
	}
	wanted := labelsByName(newText)
	for name, labels := range labelsByName(oldText) {
		for key, oldValue := range labels {
			newValue, kept := wanted[name][key]
			if !kept || newValue != oldValue {
				names = append(names, name)
			}
		}
	}
	return names
}

type labels map[string]string

func labelsByName(text string) map[string]labels {
	var file struct{ Nodes, Pools map[string]labels }
	_ = json.Unmarshal([]byte(text), &file) // a file that the control plane could not read sets no label
	all := map[string]labels{}
	maps.Copy(all, file.Nodes)
	maps.Copy(all, file.Pools)
	return all
}
