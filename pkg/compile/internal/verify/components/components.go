// Package components checks the flags and fields that the cluster file gives Kubernetes' programs.
//
// What a program allows is in its validation: pkg/kubelet/apis/config/validation and cmd/kubelet/app/server.go,
// pkg/proxy/apis/config/validation, and pkg/kubeapiserver/options, each in k8s.io/kubernetes.
package components

import (
	"maps"
	"slices"

	"github.com/parbake/parbake/internal/part/component"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// A subject is a program, and what the cluster file gives it.
type subject struct {
	component.Program
	flagsKey  string
	flags     map[string]string
	fieldsKey string
	fields    map[string]any

	runsOn func(*cluster.Node) bool
	check  func(*program)
}

const (
	extraArgs    = "kubernetes.extraArgs."
	kubeletFlags = extraArgs + "kubelet"
	kubeletKey   = "kubernetes.kubelet"
)

func subjects(c *cluster.Cluster) []subject {
	k := c.Kubernetes
	kubelet := subject{
		Program: component.Kubelet, runsOn: (*cluster.Node).RunsKubelet, check: checkKubelet,
		flagsKey: kubeletFlags, flags: k.ExtraArgs.Kubelet,
		fieldsKey: kubeletKey, fields: k.Kubelet,
	}
	if !c.RunsKubeadm() {
		return []subject{kubelet}
	}
	controlPlane := func(n *cluster.Node) bool { return n.Has(cluster.RoleControlPlane) }
	return []subject{kubelet, {
		// Its release is the control plane's, on whichever node it runs.
		Program: component.KubeProxy, runsOn: controlPlane, check: checkKubeProxy,
		fieldsKey: "kubernetes.kubeProxy", fields: k.KubeProxy,
	}, {
		Program: component.APIServer, runsOn: controlPlane, check: checkAPIServer,
		flagsKey: extraArgs + "apiServer", flags: k.ExtraArgs.APIServer,
	}, {
		Program: component.ControllerManager, runsOn: controlPlane, check: checkController,
		flagsKey: extraArgs + "controllerManager", flags: k.ExtraArgs.ControllerManager,
	}, {
		Program: component.Scheduler, runsOn: controlPlane, check: checkController,
		flagsKey: extraArgs + "scheduler", flags: k.ExtraArgs.Scheduler,
	}}
}

// Settings returns the problems of the flags and fields, in each release that a node runs.
func Settings(c *cluster.Cluster) (problems diag.List) {
	for _, s := range subjects(c) {
		if len(s.flags) == 0 && len(s.fields) == 0 {
			continue
		}
		// A mistake is reported for the oldest release that has it.
		inOlderRelease := map[mistake]bool{}
		for _, release := range s.releases(c) {
			p := newProgram(c, s, release, inOlderRelease)
			p.readFields()
			p.readFlags()
			p.checkGates()
			s.check(p)
			problems = append(problems, p.problems...)
			maps.Copy(inOlderRelease, p.found)
		}
	}
	return problems
}

func (s subject) releases(c *cluster.Cluster) []cluster.Version {
	releases := map[cluster.Version]bool{}
	for _, n := range c.Nodes {
		if s.runsOn(n) {
			releases[n.Kubernetes.Version] = true
		}
	}
	return slices.SortedFunc(maps.Keys(releases), cluster.Version.Compare)
}
