package compile

import (
	"fmt"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/controlplane"
	"github.com/parbake/parbake/pkg/secrets"
)

// Kubeconfig returns an administrator's kubeconfig. Its current context uses
// kubernetes.endpoint, or else the first control-plane node; each such node also has its own.
func Kubeconfig(c *cluster.Cluster, bundle *secrets.Bundle) ([]byte, error) {
	if !c.RunsKubeadm() {
		return nil, fmt.Errorf("%s forms no Kubernetes cluster: "+
			"that needs flannel.mode cni or none, and kubernetes.bootstrap kubeadm", c.Path)
	}
	return controlplane.AdminKubeconfig(c, bundle), nil
}
