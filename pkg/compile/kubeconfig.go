package compile

import (
	"errors"

	"github.com/parbake/parbake/pkg/compile/internal/controlplane"
)

// Kubeconfig returns an administrator's kubeconfig. Its current context uses
// kubernetes.endpoint, or else the first control-plane node; each such node also has its own.
func (c *Compiler) Kubeconfig() ([]byte, error) {
	if !c.cluster.RunsKubeadm() {
		return nil, errors.New("this cluster file forms no Kubernetes cluster: that needs flannel.mode cni or none, and kubernetes.bootstrap kubeadm")
	}
	return controlplane.AdminKubeconfig(c.cluster, c.keys), nil
}
