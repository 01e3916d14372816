// Package kubeapi reaches Kubernetes through kubectl on a control-plane node.
package kubeapi

import (
	"context"
	"net/netip"
	"time"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// An API is the Kubernetes API, as a control-plane node's own API server gives it.
type API struct {
	// Shell leads to any control-plane node that works.
	Shell remote.Shell
}

// Kubectl runs kubectl as an administrator.
func (a API) Kubectl(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	panic("unwritten")
}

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

// Nodes returns the named Nodes that exist, or all.
func (a API) Nodes(ctx context.Context, names ...string) ([]Node, error) { panic("unwritten") }
