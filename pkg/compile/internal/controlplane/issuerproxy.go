package controlplane

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
)

// everyAddress keeps calls to the kubelets from the proxy, in whichever network they are.
var everyAddress = []string{"0.0.0.0/0", "::/0"}

// ProxiesIssuer reports whether a node's API server reaches the OIDC issuer through the node's proxy.
func ProxiesIssuer(c *cluster.Cluster, n *cluster.Node) bool {
	if c.Kubernetes.OIDC == nil || !n.Host.Proxy.HTTPS.IsSet() {
		return false
	}
	issuer, err := url.Parse(c.Kubernetes.OIDC.Issuer)
	if err != nil {
		return false
	}
	// The API server decides with the same code. The proxy's own URL may not have been read, and does not matter.
	exempt := slices.Concat(everyAddress, n.Host.Proxy.NoProxy)
	config := httpproxy.Config{HTTPSProxy: "http://proxy.invalid", NoProxy: strings.Join(exempt, ",")}
	proxy, _ := config.ProxyFunc()(issuer)
	return proxy != nil
}

// MayHoldLogin reports whether a proxy's URL has a user and password, or is kept where that cannot be seen.
func MayHoldLogin(proxy cluster.Secret) bool {
	return proxy.IsDeferred() || strings.Contains(proxy.Text, "@")
}

// addIssuerProxy uses a patch, since kubeadm's own file is the same on all nodes, and is published in the cluster.
func addIssuerProxy(p *plan.Plan) {
	if !ProxiesIssuer(p.Cluster, p.Node) {
		return
	}
	proxy := p.Node.Host.Proxy.HTTPS
	container := kube.Object{"name": "kube-apiserver", "env": []kube.Object{
		{"name": "HTTPS_PROXY", "value": unexpanded(p.Values.Secret(proxy))},
		{"name": "NO_PROXY", "value": strings.Join(slices.Concat(everyAddress, p.NoProxy), ",")},
	}}
	patch := kube.Object{"spec": kube.Object{"containers": []kube.Object{container}}}
	p.File(patchesDir+"/kube-apiserver-proxy.yaml", kube.YAML(patch)).
		PrivateIf(MayHoldLogin(proxy)).
		Because("The proxy through which the API server reaches the OIDC issuer.", podflags.OIDCKey, "host.proxy").
		OnChange(plan.Restart)
}
