package kubeapi

import (
	"context"
	"net/netip"
	"slices"
	"time"
)

// A Node is what parbake reads of a Node object.
type Node struct {
	Name string
	// Pool is the pool that the machine joined from, if any.
	Pool           string
	Address        netip.Addr
	Ready          bool
	BootID         string
	KubeletVersion string
	Unschedulable  bool
	// CordonedByApply is set if apply has cordoned it, and so is to uncordon it.
	CordonedByApply bool
	// Renewed is when the kubelet last renewed its lease.
	Renewed time.Time
}

// CordonAnnotation marks a Node that apply has cordoned.
const CordonAnnotation = "parbake.github.io/cordoned"

// poolLabel is what the kubelet of a pool's machine registers with.
const poolLabel = "parbake.github.io/pool"

// The fields are those of Node in k8s.io/api/core/v1, and of Lease in k8s.io/api/coordination/v1.
const (
	nodeFields = `{
		Name: .metadata.name,
		Pool: .metadata.labels["` + poolLabel + `"],
		InternalIP: [.status.addresses[]? | select(.type == "InternalIP") | .address][0],
		Ready: any(.status.conditions[]?; .type == "Ready" and .status == "True"),
		BootID: .status.nodeInfo.bootID,
		KubeletVersion: .status.nodeInfo.kubeletVersion,
		Unschedulable: .spec.unschedulable,
		CordonedByApply: (.metadata.annotations["` + CordonAnnotation + `"] != null)
	}`
	leaseFields = `{Name: .metadata.name, Renewed: .spec.renewTime}`

	nodesPath  = "/api/v1/nodes"
	leasesPath = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
)

// listedNode keeps the address as text. A kubelet writes it, and one bad value must not hide all Nodes.
type listedNode struct {
	Node
	InternalIP string
}

// Nodes returns the named Nodes that exist, or all.
func (a API) Nodes(ctx context.Context, names ...string) ([]Node, error) {
	var only string
	if len(names) == 1 {
		only = names[0]
	}
	// The leases come first, so that no Node is older than the lease that vouches for it.
	leases, err := listFields[Node](ctx, a, leasesPath, only, leaseFields)
	if err != nil {
		return nil, err
	}
	renewed := make(map[string]time.Time, len(leases))
	for _, lease := range leases {
		renewed[lease.Name] = lease.Renewed
	}

	listed, err := listFields[listedNode](ctx, a, nodesPath, only, nodeFields)
	if err != nil {
		return nil, err
	}
	var nodes []Node
	for _, n := range listed {
		if len(names) == 0 || slices.Contains(names, n.Name) {
			n.Address, _ = netip.ParseAddr(n.InternalIP)
			n.Renewed = renewed[n.Name]
			nodes = append(nodes, n.Node)
		}
	}
	return nodes, nil
}
