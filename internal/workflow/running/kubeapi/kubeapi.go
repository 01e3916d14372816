// Package kubeapi reaches Kubernetes through kubectl on a control-plane node.
package kubeapi

import (
	"context"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// An API is the Kubernetes API, as a control-plane node's own API server gives it.
type API struct {
	// Shell leads to any control-plane node that works.
	Shell remote.Shell
}

// asAdministrator is kubectl as the node's own units run it: it needs no load balancer, and writes only to /run.
const asAdministrator = `KUBECONFIG=/etc/kubernetes/super-admin.conf KUBECACHEDIR=/run/parbake/kubectl kubectl`

// Kubectl runs kubectl as an administrator. A request may take 30 s, unless args has a --request-timeout.
func (a API) Kubectl(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	const script = asAdministrator + ` --request-timeout=30s "$@"`
	return a.Shell.Run(ctx, remote.Command{Script: script, Args: args, Input: input})
}
