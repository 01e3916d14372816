package controlplane

import (
	"cmp"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/secrets"
)

// AdminKubeconfig returns a kubeconfig whose rights come from a role binding, and so can be taken away.
func AdminKubeconfig(c *cluster.Cluster, keys plan.Keys) []byte {
	user := c.Name + "-admin"
	var clusters, contexts []kube.Object
	add := func(name string, endpoint cluster.Endpoint) {
		clusters = append(clusters, kube.Object{"name": name, "cluster": kube.Object{
			"server": "https://" + endpoint.String(), "certificate-authority-data": []byte(keys.Authority(secrets.Kubernetes).Cert),
		}})
		contexts = append(contexts, kube.Object{"name": name, "context": kube.Object{"cluster": name, "user": user}})
	}
	direct := func(n *cluster.Node) cluster.Endpoint {
		return cluster.Endpoint{Host: n.AccessAddress().String(), Port: cluster.APIServerPort}
	}
	add(c.Name, cmp.Or(c.Kubernetes.Endpoint, direct(c.ControlPlane()[0])))
	for _, n := range c.ControlPlane() {
		add(c.Name+"/"+n.Name, direct(n))
	}

	pair := keys.Issue(secrets.Request{Authority: secrets.Kubernetes, CommonName: "parbake-admin", Organization: "kubeadm:cluster-admins", Generation: 1})
	return []byte(kube.YAML(kube.Object{
		"apiVersion": "v1", "kind": "Config", "current-context": c.Name, "clusters": clusters, "contexts": contexts,
		"users": []kube.Object{{"name": user, "user": kube.Object{"client-certificate-data": []byte(pair.Cert), "client-key-data": []byte(pair.Key)}}},
	}))
}
