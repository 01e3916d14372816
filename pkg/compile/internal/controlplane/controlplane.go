// Package controlplane runs Kubernetes' control plane. No node is special: each makes
// its own static pods with kubeadm, and any of them applies what the cluster shares.
package controlplane

import (
	"embed"
	"encoding/json"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/secrets"
)

//go:embed *.jq *.service *.sh *.yaml
var files embed.FS

var sources = plan.Embedded(files)

const (
	kubeadmPath    = "/etc/kubernetes/kubeadm-config.yaml"
	patchesDir     = "/etc/kubernetes/patches"
	chainPath      = kube.CertDir + "/ca-chain.crt"
	encryptionPath = kube.CertDir + "/secrets_encryption.yaml"
)

// Add sets up a node with the role control-plane.
func Add(p *plan.Plan) {
	if !p.Node.Has(cluster.RoleControlPlane) {
		return
	}
	p.HoldsAuthorityKey = true
	client := etcd.AddClient(p, "kube-apiserver", etcd.Files{
		CA: kube.CertDir + "/etcd/ca.crt", Cert: kube.CertDir + "/apiserver-etcd-client.crt", Key: kube.CertDir + "/apiserver-etcd-client.key",
	})
	if !p.Cluster.RunsKubeadm() {
		// Whoever forms the cluster finds flannel ready to apply.
		addFlannel(p)
		return
	}
	addKeys(p)
	addCertificates(p)
	p.File(kubeadmPath, kube.YAML(initConfig(p.Node))+"---\n"+sharedConfig(p.Cluster, p.Node.Kubernetes.Version, client)).
		Because("All that kubeadm is told.", kubeadmSettings...)
	addSELinuxPatches(p)
	others := otherAPIServers(p)
	p.File("/etc/parbake/control-plane.env", plan.Env(
		"NODE_NAME", p.Node.Name,
		"API_SERVER", localAPIServer(p.Node),
		"OTHER_API_SERVERS", strings.Join(others, " "),
		"KUBECONFIG", superAdminKubeconfig,
		"KUBECACHEDIR", "/run/parbake/kubectl",
		"ETCD_ENDPOINTS", strings.Join(etcd.Endpoints(p.Cluster), " "),
		"ETCD_CA", client.CA, "ETCD_CERT", client.Cert, "ETCD_KEY", client.Key,
	)).Because("Where this node's units find the API servers and etcd.", "name", "ip", "etcd.external")

	addService(p, "parbake-control-plane", "Has kubeadm write this node's static pods, on first boot.")
	if len(others) > 0 {
		addService(p, "parbake-api-gate", "Sends clients to another control-plane node while this one's API server is not ready.")
	}
	addLabels(p)
	addAddons(p, sharedConfig(p.Cluster, p.Cluster.Kubernetes.Version, client))
}

// addService adds the enabled unit of that name, and its script.
func addService(p *plan.Plan, name, why string) {
	sources.Unit(p, name+".service").Enable().Because(why, "roles")
	sources.Script(p, name).Because(why, "roles")
}

func otherAPIServers(p *plan.Plan) (urls []string) {
	for _, n := range p.Cluster.ControlPlane() {
		if n != p.Node {
			urls = append(urls, apiServerAt(n.AccessAddress()))
		}
	}
	return urls
}

// addSELinuxPatches lets the static pods read /etc/kubernetes, which container-selinux denies to container_t.
func addSELinuxPatches(p *plan.Plan) {
	if p.Node.Host.SELinux != cluster.SELinuxEnforcing {
		return
	}
	for _, pod := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		p.File(patchesDir+"/"+pod+"-selinux.yaml", "spec: {securityContext: {seLinuxOptions: {type: spc_t}}}\n").
			Because("Lets this static pod read its files in /etc/kubernetes under SELinux.", "host.selinux")
	}
}

func addKeys(p *plan.Plan) {
	const setting = "kubernetes.bootstrap"
	kubernetes, frontProxy := p.Keys.Authority(secrets.Kubernetes), p.Keys.Authority(secrets.FrontProxy)
	serviceAccounts := p.Keys.ServiceAccountKey()
	p.Private(kube.CertDir+"/ca.key", kubernetes.Key).Because("Signs the certificates of pools' machines.", setting)
	p.File(chainPath, kubernetes.Cert).
		Because("How pods know the API server. Clients that use OpenSSL need the authority's chain up to its root.", setting)
	p.File(kube.CertDir+"/front-proxy-ca.crt", frontProxy.FirstCert()).Because("The authority of the API aggregation layer.", setting)
	p.Private(kube.CertDir+"/front-proxy-ca.key", frontProxy.Key).Because("The authority of the API aggregation layer.", setting)
	p.File(kube.CertDir+"/sa.pub", serviceAccounts.Cert).Because("Verifies service account tokens.", setting)
	p.Private(kube.CertDir+"/sa.key", serviceAccounts.Key).Because("Signs service account tokens, alike on every control-plane node.", setting)

	var keys []kube.Object
	for _, key := range p.Keys.EncryptionKeys() {
		keys = append(keys, kube.Object{"name": key.Name, "secret": key.Secret})
	}
	p.Private(encryptionPath, kube.YAML(kube.Object{
		"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration",
		"resources": []kube.Object{{
			"resources": []string{"secrets"},
			// identity lets the API server read what a restored or external etcd holds in the clear.
			"providers": []kube.Object{{"secretbox": kube.Object{"keys": keys}}, {"identity": kube.Object{}}},
		}},
	})).Because("Encrypts Kubernetes secrets in etcd.", setting)
}

// addLabels lists only the nodes that need it, so that a plain worker changes nothing here.
func addLabels(p *plan.Plan) {
	type labelsKey struct{}
	text := plan.Once(p, labelsKey{}, func() string {
		wanted := map[string]map[string]map[string]string{"nodes": {}, "pools": {}}
		for _, n := range p.Cluster.Nodes {
			if _, restricted := kube.Labels(n); len(restricted) > 0 && n.InKubernetes() {
				wanted[map[bool]string{false: "nodes", true: "pools"}[n.Pool]][n.Name] = restricted
			}
		}
		data, _ := json.MarshalIndent(wanted, "", "  ") // maps of strings always encode
		return string(data) + "\n"
	})
	const why = "Sets the labels that a kubelet may not give itself, such as node-role.kubernetes.io/*."
	p.File("/etc/parbake/node-labels.json", text).Because(why, "labels", "roles")
	addService(p, "parbake-node-labels", why)
}
