package controlplane

import (
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/secrets"
)

// adminGroup has its rights from a role binding, so they can be taken away.
const adminGroup = "kubeadm:cluster-admins"

// AdminKubeconfig returns a kubeconfig with a context for the cluster, and one for each control-plane node.
func AdminKubeconfig(c *cluster.Cluster, keys plan.Keys) []byte {
	request := secrets.Request{
		Authority:    secrets.Kubernetes,
		CommonName:   "parbake-admin",
		Organization: adminGroup,
		Generation:   1,
	}
	config := kubeconfig{user: c.Name + "-admin", credentials: keys.Issue(request), keys: keys}
	if c.Kubernetes.Endpoint == (cluster.Endpoint{}) {
		config.addServer(c.Name, apiServerAt(c.ControlPlane()[0].AccessAddress()))
	} else {
		config.addServer(c.Name, "https://"+c.Kubernetes.Endpoint.String())
	}
	for _, n := range c.ControlPlane() {
		config.addServer(c.Name+"/"+n.Name, apiServerAt(n.AccessAddress()))
	}
	return []byte(config.yaml())
}

// A kubeconfig holds one user with embedded certificates. Its first server is the current context.
type kubeconfig struct {
	user               string
	credentials        secrets.Pair
	keys               plan.Keys
	clusters, contexts []kube.Object
}

func (k *kubeconfig) addServer(name, url string) {
	k.clusters = append(k.clusters, kube.Object{"name": name, "cluster": kube.Object{
		"server":                     url,
		"certificate-authority-data": []byte(plan.Chains(k.keys, secrets.Kubernetes)),
	}})
	context := kube.Object{"cluster": name, "user": k.user}
	k.contexts = append(k.contexts, kube.Object{"name": name, "context": context})
}

func (k *kubeconfig) yaml() string {
	return kube.YAML(kube.Object{
		"apiVersion":      "v1",
		"kind":            "Config",
		"current-context": k.contexts[0]["name"],
		"clusters":        k.clusters,
		"contexts":        k.contexts,
		"users": []kube.Object{{"name": k.user, "user": kube.Object{
			"client-certificate-data": []byte(k.credentials.Cert),
			"client-key-data":         []byte(k.credentials.Key),
		}}},
	})
}
