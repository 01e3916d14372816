// Package kube holds what the kubelet and the control plane both need to write Kubernetes' files.
package kube

import (
	"maps"
	"strings"

	"sigs.k8s.io/yaml"
)

// Paths that Kubespray uses, and so the people who come from it know.
const (
	CertDir         = "/etc/kubernetes/ssl"
	CACert          = CertDir + "/ca.crt"
	VolumePluginDir = "/var/lib/kubelet/volumeplugins"
	RuntimeEndpoint = "unix:///run/containerd/containerd.sock"
)

// ControlPlaneEnv tells the units of a control-plane node where the API servers and etcd are.
const ControlPlaneEnv = "/etc/parbake/control-plane.env"

// PoolLabel names the pool that a node came from.
const PoolLabel = "parbake.github.io/pool"

// Object is a Kubernetes object, or a part of one.
type Object = map[string]any

// YAML writes objects as one file, with their keys sorted.
func YAML(objects ...Object) string {
	documents := make([]string, len(objects))
	for i, object := range objects {
		text, err := yaml.Marshal(object)
		if err != nil {
			panic(err) // the loader lets through only what JSON can hold
		}
		documents[i] = string(text)
	}
	return strings.Join(documents, "---\n")
}

// Overlay lays each object over those before it, such as the user's fields over parbake's.
// Maps merge by key, and null removes one.
func Overlay(base Object, layers ...Object) Object {
	merged := maps.Clone(base)
	for _, layer := range layers {
		for key, value := range layer {
			over, isMap := value.(Object)
			below, wasMap := merged[key].(Object)
			switch {
			case isMap && wasMap:
				merged[key] = Overlay(below, over)
			case value == nil:
				delete(merged, key)
			default:
				merged[key] = value
			}
		}
	}
	return merged
}

// FeatureGates is the layer that gives gates to the configuration of the kubelet or of kube-proxy.
func FeatureGates(gates map[string]bool) Object {
	if len(gates) == 0 {
		return nil
	}
	fields := Object{}
	for name, enabled := range gates {
		fields[name] = enabled
	}
	return Object{"featureGates": fields}
}

// Kubeconfig is a client's file with one server and one user.
func Kubeconfig(server string, user Object) string {
	cluster := Object{"server": server, "certificate-authority": CACert}
	context := Object{"cluster": "default", "user": "default"}
	return YAML(Object{
		"apiVersion":      "v1",
		"kind":            "Config",
		"current-context": "default",
		"clusters":        []Object{{"name": "default", "cluster": cluster}},
		"users":           []Object{{"name": "default", "user": user}},
		"contexts":        []Object{{"name": "default", "context": context}},
	})
}
