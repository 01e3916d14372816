package fleetdiff

import (
	"encoding/json"
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/workflow/inspect"
)

// This file finds the changes to a Node object that re-imaging alone does not bring about.

// mustRegisterAnew reports whether a node's labels or taints change.
// A kubelet sets them only on a Node that it creates.
func mustRegisterAnew(before, after inspect.Config) bool {
	if !registers(before) {
		return false
	}
	const file, key = "/etc/parbake/kubelet.env", "NODE_LABELS"
	return !registers(after) ||
		variable(before, file, key) != variable(after, file, key) ||
		!maps.Equal(taints(before), taints(after))
}

func registers(config inspect.Config) bool {
	return strings.Contains(contents(config, inspect.UnitDir+"/kubelet.service"), "--kubeconfig=")
}

type taint struct{ Key, Value, Effect string }

func taints(config inspect.Config) map[taint]bool {
	found := map[taint]bool{}
	for _, e := range config {
		if !strings.HasPrefix(e.Name, "/etc/kubernetes/") || !strings.Contains(e.Contents, "\nregisterWithTaints:") {
			continue
		}
		var kubelet struct {
			Taints []taint `yaml:"registerWithTaints"`
		}
		_ = yaml.Unmarshal([]byte(e.Contents), &kubelet) // a file that no kubelet could read sets no taint
		for _, t := range kubelet.Taints {
			found[t] = true
		}
	}
	return found
}

// withStaleLabels lists the nodes and pools that lose a label which the control plane gave them,
// or get another value for one. The control plane only adds what a node lacks.
func withStaleLabels(before, after inspect.Config) (names []string) {
	const file = "/etc/parbake/node-labels.json"
	oldText, newText := contents(before, file), contents(after, file)
	if oldText == newText || newText == "" {
		return nil
	}
	wanted := labelsByName(newText)
	for name, labels := range labelsByName(oldText) {
		for key, value := range labels {
			if now, kept := wanted[name][key]; !kept || now != value {
				names = append(names, name)
			}
		}
	}
	return names
}

func labelsByName(text string) map[string]map[string]string {
	var file struct{ Nodes, Pools map[string]map[string]string }
	_ = json.Unmarshal([]byte(text), &file) // a file that the control plane could not read sets no label
	all := map[string]map[string]string{}
	maps.Copy(all, file.Nodes)
	maps.Copy(all, file.Pools)
	return all
}

func (c *comparison) noteRegistration(i int, before, after inspect.Config) {
	c.registersAnew[i] = mustRegisterAnew(before, after)
	stale := withStaleLabels(before, after)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range stale {
		c.staleLabels[name] = true
	}
}
