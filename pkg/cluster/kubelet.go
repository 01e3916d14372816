package cluster

import (
	"strconv"

	"github.com/parbake/parbake/internal/part/yamldoc"
)

// NodeKubernetes holds the Kubernetes settings that may differ between nodes.
// Nodes that take their kubelet's fields and flags from the same lines of the file hold the same pointers.
type NodeKubernetes struct {
	// Version is the release of Kubernetes, such as 1.37.3.
	// If you give only a minor version, such as 1.37, the lock keeps the patch release. Default: the one in the lock.
	Version Version `yaml:"version"`
	// MaxPods is the largest number of pods that the node runs. Default: the cluster's `maxPods`.
	MaxPods int `yaml:"maxPods"`
	// ExtraArgs adds command-line flags to the node's kubelet.
	ExtraArgs NodeExtraArgs `yaml:"extraArgs"`
	// Kubelet holds fields of a KubeletConfiguration. They merge by key with the inherited ones, at any depth.
	// Set one to `null` to remove it.
	Kubelet *Fields `yaml:"kubelet"`
}

// NodeExtraArgs are the command-line flags that may differ between nodes.
type NodeExtraArgs struct {
	// Kubelet holds flags for the kubelet. They merge by name with the inherited ones. Set one to `null` to remove it.
	Kubelet *Flags `yaml:"kubelet" spaces:"kept"`
}

// Fields are those of a program's configuration file. As with Flags, a comparable struct holds them by a pointer.
type Fields map[string]any

// Map returns the fields, of which a nil pointer has none.
func (f *Fields) Map() map[string]any {
	if f == nil {
		return nil
	}
	return *f
}

// KubeletSettings are what the cluster file gives one node's kubelet.
type KubeletSettings struct {
	MaxPods int
	// Fields are those of a KubeletConfiguration.
	Fields map[string]any
	Flags  map[string]string
}

// Kubelet returns the settings of the node's kubelet, with all that it inherits.
func (n *Node) Kubelet() KubeletSettings {
	k := n.Kubernetes
	return KubeletSettings{MaxPods: k.MaxPods, Fields: k.Kubelet.Map(), Flags: k.ExtraArgs.Kubelet.Map()}
}

const (
	defaultMaxPods = 110

	maxPodsKey       = "kubernetes.maxPods"
	kubeletFieldsKey = "kubernetes.kubelet"
	kubeletFlagsKey  = "kubernetes.extraArgs.kubelet"
)

// kubeletSets holds each distinct set of a kubelet's fields and of its flags, by the places of their values.
// Nodes share them, so that a set is checked and written once however many nodes have it.
type kubeletSets struct {
	fields map[string]*Fields
	flags  map[string]*Flags
	// clusterWide are the fields at the top of the file.
	clusterWide map[string]any
}

func newKubeletSets(clusterWide map[string]any) kubeletSets {
	return kubeletSets{fields: map[string]*Fields{}, flags: map[string]*Flags{}, clusterWide: clusterWide}
}

// share exchanges the sets that were decoded from doc for the first of their kind.
func (s kubeletSets) share(k *NodeKubernetes, doc *yamldoc.Value) {
	dropRemovedFields(k.Kubelet.Map(), s.clusterWide)
	k.Kubelet = firstFrom(s.fields, doc.Get(kubeletFieldsKey), k.Kubelet)
	k.ExtraArgs.Kubelet = firstFrom(s.flags, doc.Get(kubeletFlagsKey), k.ExtraArgs.Kubelet)
}

func firstFrom[T any](sets map[string]*T, written *yamldoc.Value, decoded *T) *T {
	if decoded == nil {
		return nil
	}
	places := string(appendPlaces(nil, written))
	if sets[places] == nil {
		sets[places] = decoded
	}
	return sets[places]
}

// appendPlaces writes where a value and all that it holds were set.
func appendPlaces(text []byte, v *yamldoc.Value) []byte {
	for _, number := range []int{v.KeyPos().Line, v.KeyPos().Column, len(v.Items)} {
		text = append(strconv.AppendInt(text, int64(number), 10), ' ')
	}
	for _, item := range v.Items {
		text = appendPlaces(text, item)
	}
	return text
}

// dropRemovedFields deletes the nested keys that a group or node has set to null, and the maps which that empties.
// The kubelet would read such a key as an empty value, and an empty evictionHard as no thresholds at all.
// A null at the top of the file stays, since it removes one of parbake's own fields.
func dropRemovedFields(fields, clusterWide map[string]any) {
	for name, value := range fields {
		inherited, isInherited := clusterWide[name]
		if value == nil && (inherited != nil || !isInherited) {
			delete(fields, name)
		}
		if inner, _ := value.(map[string]any); len(inner) > 0 {
			inheritedInner, _ := inherited.(map[string]any)
			dropRemovedFields(inner, inheritedInner)
			if len(inner) == 0 {
				delete(fields, name)
			}
		}
	}
}
