package controlplane

import (
	"net/netip"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/secrets"
)

const superAdminKubeconfig = "/etc/kubernetes/super-admin.conf"

// addCertificates writes what kubeadm's phases certs and kubeconfig would, under the same paths and subjects.
// kubeadm dates them by the machine's clock, which may be hours ahead on a first boot.
// Source: cmd/kubeadm/app/phases/certs/certlist.go and phases/kubeconfig/kubeconfig.go.
func addCertificates(p *plan.Plan) {
	server := secrets.Request{Authority: secrets.Kubernetes, CommonName: "kube-apiserver"}
	for _, name := range apiServerNames(p.Cluster) {
		if addr, err := netip.ParseAddr(name); err == nil {
			server.Addresses = append(server.Addresses, addr)
		} else {
			server.Names = append(server.Names, name)
		}
	}
	addPair(p, "apiserver", server, "The API server's own certificate.",
		"name", "ip", "accessIP", "kubernetes.endpoint", "kubernetes.vip", "kubernetes.certSANs",
		"network.services", "dns.domain")
	addPair(p, "apiserver-kubelet-client",
		secrets.Request{Authority: secrets.Kubernetes, CommonName: "kube-apiserver-kubelet-client"},
		"How the API server shows itself to kubelets, for logs, exec and port-forward.")
	addPair(p, "front-proxy-client",
		secrets.Request{Authority: secrets.FrontProxy, CommonName: "front-proxy-client"},
		"How the API server shows itself to aggregated APIs.")

	local := localAPIServer(p.Node)
	addKubeconfig(p, "/etc/kubernetes/admin.conf", "https://"+p.Cluster.APIEndpoint().String(),
		secrets.Request{CommonName: "kubernetes-admin", Organization: adminGroup},
		"For operators: an administrator of the cluster.").OnChange(plan.Live)
	addKubeconfig(p, superAdminKubeconfig, local,
		secrets.Request{CommonName: "kubernetes-super-admin", Organization: "system:masters"},
		"How this node's units reach its own API server, which needs no load balancer and no role binding.").
		OnChange(plan.Live)
	addKubeconfig(p, "/etc/kubernetes/controller-manager.conf", local,
		secrets.Request{CommonName: "system:kube-controller-manager"},
		"How the controller manager reaches this node's API server.")
	addKubeconfig(p, "/etc/kubernetes/scheduler.conf", local,
		secrets.Request{CommonName: "system:kube-scheduler"},
		"How the scheduler reaches this node's API server.")
}

func addPair(p *plan.Plan, name string, request secrets.Request, why string, settings ...string) {
	pair := p.Issue(request)
	p.File(kube.CertDir+"/"+name+".crt", pair.Cert).
		Because(why, append(settings, "keyGeneration")...).
		OnChange(plan.Restart)
	p.Private(kube.CertDir+"/"+name+".key", pair.Key).
		Because(why, "keyGeneration").
		OnChange(plan.Restart)
}

// addKubeconfig embeds the certificates, since a static pod mounts nothing but the file.
func addKubeconfig(p *plan.Plan, path, server string, user secrets.Request, why string) *plan.Item {
	user.Authority = secrets.Kubernetes
	config := kubeconfig{user: user.CommonName, credentials: p.Issue(user), keys: p.Keys}
	config.addServer(p.Cluster.Name, server)
	return p.Private(path, config.yaml()).
		Because(why, "name", "ip", "kubernetes.endpoint", "keyGeneration").
		OnChange(plan.Restart)
}

// apiServerNames are all the names and addresses under which a client may know an API server.
func apiServerNames(c *cluster.Cluster) []string {
	names := append(furtherServerNames(c),
		c.APIEndpoint().Host, apiService(c).String(),
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc."+c.DNS.Domain,
	)
	if vip := c.Kubernetes.VIP; vip.IsValid() {
		// Nodes from before the cluster had the address go on dialling the name.
		names = append(names, vip.String(), cluster.ControlPlaneName(c.Name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func localAPIServer(n *cluster.Node) string { return apiServerAt(n.Address()) }

func apiServerAt(addr netip.Addr) string {
	return "https://" + netip.AddrPortFrom(addr, cluster.APIServerPort).String()
}
