package kubeapi

import "context"

// RestartDNS has CoreDNS' pods replaced a few at a time, if the cluster has it. It does not wait for that.
func (a API) RestartDNS(ctx context.Context) error {
	_, err := a.Kubectl(ctx, nil, "--namespace=kube-system", "rollout", "restart", "deployment/coredns")
	if _, isGone := serverError(err, "NotFound"); isGone {
		return nil
	}
	return err
}
