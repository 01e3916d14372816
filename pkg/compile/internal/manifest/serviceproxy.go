package manifest

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/pods"
)

const proxyModeKey = "kubernetes.proxyMode"

// checkServiceProxy looks for what serves Services in a cluster without kube-proxy.
// With kubernetes.bootstrap none, that is for the other tool to bring.
func (c *checker) checkServiceProxy(manifests []plan.Manifest) {
	if !c.cluster.RunsKubeadm() || c.cluster.RunsKubeProxy() || c.incomplete {
		return
	}
	at, api := c.cluster.Source(proxyModeKey), c.cluster.APIEndpoint()
	switch {
	case slices.ContainsFunc(c.objects, c.mayServeServices):
		if !c.namesAPIServer(manifests) {
			c.problems.Add(rule.ServiceProxyLacksAPI.Problem(at, proxyModeKey,
				"no manifest gives an address of the API server, so what replaces kube-proxy would wait for the "+
					"Service kubernetes, which it has yet to serve; give it KUBERNETES_SERVICE_HOST=%s and "+
					"KUBERNETES_SERVICE_PORT=%d", api.Host, api.Port))
		}
	case c.cluster.Flannel.Mode == cluster.FlannelCNI:
		c.problems.Errorf(at, proxyModeKey,
			"with none, nothing would serve Services: flannel cannot, and needs the Service kubernetes to start; "+
				"list a replacement for kube-proxy in kubernetes.manifests (a DaemonSet with hostNetwork: true), "+
				"or set flannel.mode to none and bring a plugin such as Cilium")
	default:
		c.problems.Add(rule.NoServiceProxy.Problem(at, proxyModeKey,
			"with none, no Service works until you install a replacement for kube-proxy, and kubernetes.manifests "+
				"has no workload with hostNetwork: true; add one such as Cilium, and point it at the API server, %s",
			api))
	}
}

// mayServeServices is true of what runs in the network of every node, as kube-proxy does.
// A plugin of the user's may instead come as an operator, which needs the host's network until it has made another.
func (c *checker) mayServeServices(o *object) bool {
	template, isWorkload := pods.Template(o.Value, o.group, o.kind)
	if !isWorkload || template.Get("spec", "hostNetwork").Data != true {
		return false
	}
	return o.kind == "DaemonSet" || c.cluster.Flannel.Mode == cluster.FlannelNone
}

// namesAPIServer searches the text, since each plugin takes the address in its own way.
func (c *checker) namesAPIServer(manifests []plan.Manifest) bool {
	// The variable is what client-go reads in a pod. Source: InClusterConfig in k8s.io/client-go/rest.
	signs := []string{"KUBERNETES_SERVICE_HOST", c.cluster.APIEndpoint().Host}
	signs = append(signs, c.cluster.Kubernetes.CertSANs...)
	if vip := c.cluster.Kubernetes.VIP; vip.IsValid() {
		signs = append(signs, vip.String())
	}
	for _, n := range c.cluster.ControlPlane() {
		signs = append(signs, n.AccessAddress().String())
	}
	return slices.ContainsFunc(manifests, func(m plan.Manifest) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(m.Contents, sign) })
	})
}
