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

	// source says where those were set.
	source source
	check  func(*program)
}

// A source is the cluster, or a node with settings of its own.
type source interface {
	Source(key string) diag.Position
	KeySource(key string) diag.Position
}

// A run is a subject in one release.
type run struct {
	subject
	release cluster.Version
}

const (
	extraArgs    = "kubernetes.extraArgs."
	kubeletFlags = extraArgs + "kubelet"
	kubeletKey   = "kubernetes.kubelet"
)

// Settings returns the problems of the flags and fields, in each release that a node runs.
func Settings(c *cluster.Cluster) (problems diag.List) {
	runs := slices.Concat(kubeletRuns(c), controlPlaneRuns(c))
	// A mistake is reported for the oldest release that has it.
	slices.SortStableFunc(runs, func(a, b run) int { return a.release.Compare(b.release) })
	reported := map[mistake]bool{}
	for _, r := range runs {
		if len(r.flags) == 0 && len(r.fields) == 0 {
			continue
		}
		p := newProgram(c, r.subject, r.release, reported)
		p.readFields()
		p.readFlags()
		p.checkGates()
		r.check(p)
		p.checkHardening()
		problems = append(problems, namingTheNode(c, r.source, p.problems)...)
		maps.Copy(reported, p.found)
	}
	return problems
}

// kubeletRuns gives each distinct set of fields and flags once for each release. The cluster's own come first.
func kubeletRuns(c *cluster.Cluster) []run {
	var clusterWide, own []run
	seen := map[cluster.NodeKubernetes]bool{}
	for _, n := range c.Nodes {
		k := n.Kubernetes
		k.MaxPods = 0 // no check reads it
		if !n.RunsKubelet() || seen[k] {
			continue
		}
		seen[k] = true
		if shared := c.Kubernetes.NodeKubernetes; k.Kubelet == shared.Kubelet && k.ExtraArgs == shared.ExtraArgs {
			clusterWide = append(clusterWide, run{kubeletSubject(k, c), k.Version})
		} else {
			own = append(own, run{kubeletSubject(k, n), k.Version})
		}
	}
	if len(clusterWide) == 0 && c.RunsKubeadm() {
		// kubeadm still reads the cluster's fields for its ConfigMap, though they need not make a whole.
		inConfigMap := kubeletSubject(cluster.NodeKubernetes{Kubelet: c.Kubernetes.NodeKubernetes.Kubelet}, c)
		inConfigMap.check = func(*program) {}
		clusterWide = []run{{inConfigMap, c.Kubernetes.Version}}
	}
	return slices.Concat(clusterWide, own)
}

func kubeletSubject(k cluster.NodeKubernetes, from source) subject {
	return subject{
		Program: component.Kubelet, check: checkKubelet, source: from,
		flagsKey: kubeletFlags, flags: k.ExtraArgs.Kubelet.Map(),
		fieldsKey: kubeletKey, fields: k.Kubelet.Map(),
	}
}

func controlPlaneRuns(c *cluster.Cluster) (runs []run) {
	if !c.RunsKubeadm() {
		return nil
	}
	releases := map[cluster.Version]bool{}
	for _, n := range c.ControlPlane() {
		releases[n.Kubernetes.Version] = true
	}
	for _, s := range controlPlaneSubjects(c) {
		for release := range releases {
			runs = append(runs, run{s, release})
		}
	}
	return runs
}

func controlPlaneSubjects(c *cluster.Cluster) []subject {
	k := c.Kubernetes
	subjects := []subject{{
		Program: component.APIServer, check: checkAPIServer, source: c,
		flagsKey: extraArgs + "apiServer", flags: k.ExtraArgs.APIServer,
	}, {
		Program: component.ControllerManager, check: checkController, source: c,
		flagsKey: extraArgs + "controllerManager", flags: k.ExtraArgs.ControllerManager,
	}, {
		Program: component.Scheduler, check: checkController, source: c,
		flagsKey: extraArgs + "scheduler", flags: k.ExtraArgs.Scheduler,
	}}
	if !c.RunsKubeProxy() {
		return subjects
	}
	// Its release is the control plane's, on whichever node it runs.
	return append(subjects, subject{
		Program: component.KubeProxy, check: checkKubeProxy, source: c,
		fieldsKey: "kubernetes.kubeProxy", fields: k.KubeProxy,
	})
}

// namingTheNode says where a problem shows, if it stands at the top of the file and a node's settings bring it about.
func namingTheNode(c *cluster.Cluster, from source, problems diag.List) diag.List {
	n, isNode := from.(*cluster.Node)
	for i, p := range problems {
		if isNode && p.Position == c.Source(p.Key) {
			problems[i].Message = "with the settings of " + n.Name + ", " + p.Message
		}
	}
	return problems
}
