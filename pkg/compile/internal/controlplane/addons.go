package controlplane

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/needs"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const (
	addonsDir  = "/etc/kubernetes/addons"
	ownDir     = addonsDir + "/parbake"
	userDir    = addonsDir + "/user"
	tokenLabel = "parbake.github.io/token"
)

// addAddons writes what belongs to the cluster and to no node, and the unit that applies it.
func addAddons(p *plan.Plan, kubeadmConfig string) {
	first := len(p.Items)
	addFlannel(p)
	p.File(ownDir+"/rbac.yaml", sources.Text(p, "rbac.yaml")).
		Because("Gives administrators their rights, and lets pools' machines ask for certificates and renew them.", "kubernetes.bootstrap")
	tokens := addTokens(p)
	for i, manifest := range p.Fleet.Manifests {
		file := p.File(fmt.Sprintf("%s/%04d-%s", userDir, i, manifest.Name), manifest.Contents).Because("One of your manifests.", "kubernetes.manifests")
		if manifest.HoldsSecret {
			file.WithMode(0o600)
		}
	}
	parts := []string{kubeadmConfig}
	for _, item := range p.Items[first:] {
		parts = append(parts, item.Path, item.Contents)
	}

	var peers []string
	for _, n := range p.Cluster.ControlPlane() {
		if n.Kubernetes.Version == p.Cluster.Kubernetes.Version {
			peers = append(peers, n.Name)
		}
	}
	// A canary leaves the add-ons alone: kube-proxy must not be newer than any API server.
	canary := p.Node.Kubernetes.Version != p.Cluster.Kubernetes.Version
	p.File("/etc/parbake/addons.env", plan.Env(
		"REVISION", digest(parts...),
		"PEERS", strings.Join(peers, " "),
		"CANARY", plan.Flag(canary),
		"KUBERNETES_MINOR", strconv.Itoa(p.Cluster.Kubernetes.Version.Minor),
		"TOKENS", strings.Join(tokens, ","),
	)).Because("Names this image's add-ons by their digest, so that an older image does not revert newer ones.",
		"kubernetes", "flannel", "network", "dns.domain", "nodes", "pools")

	p.File("/etc/parbake/addons.jq", sources.Text(p, "addons.jq")).
		Because("Decides whether this image's add-ons are newer than the cluster's, and which tokens stay valid.", "roles")
	p.File(addonsDir+"/kubelet-client.yaml", sources.Text(p, "kubelet-client.yaml")).
		Because("Lets the API server call kubelets, for logs, exec and port-forward. Every control-plane node applies it.", "roles")
	addService(p, "parbake-addons",
		"Applies flannel, kube-proxy, CoreDNS, kubeadm's ConfigMaps, pools' tokens and your manifests, until it succeeds.")
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

func addFlannel(p *plan.Plan) {
	if p.Cluster.Flannel.Mode != cluster.FlannelCNI {
		return
	}
	config := flannel.NetworkConfig(p.Cluster)
	text := strings.NewReplacer(
		"@NET_CONF@", strings.ReplaceAll(strings.TrimSpace(config), "\n", "\n    "),
		"@CONFIG_DIGEST@", digest(config),
		"@IMAGE@", needs.FlannelImage(p.Cluster),
		"@CNI_IMAGE@", needs.FlannelCNIImage(p.Cluster),
	).Replace(sources.Text(p, "flannel.yaml"))
	p.File(ownDir+"/flannel.yaml", text).Because("flannel's account, config and DaemonSet.", append([]string{"flannel.version", "network.podsV6"}, flannel.ConfigSettings...)...)
}

// addTokens writes one bootstrap token for each pool, and returns their ids.
func addTokens(p *plan.Plan) (ids []string) {
	var tokens []kube.Object
	for _, pool := range p.Cluster.Nodes {
		if !pool.Pool {
			continue
		}
		id, secret := p.Keys.BootstrapToken(pool.Name, pool.KeyGeneration)
		ids = append(ids, id)
		tokens = append(tokens, kube.Object{
			"apiVersion": "v1", "kind": "Secret", "type": "bootstrap.kubernetes.io/token",
			"metadata": kube.Object{"name": "bootstrap-token-" + id, "namespace": "kube-system", "labels": kube.Object{tokenLabel: id}},
			"stringData": kube.Object{
				"description": "parbake pool " + pool.Name, "token-id": id, "token-secret": secret,
				"usage-bootstrap-authentication": "true", "auth-extra-groups": "system:bootstrappers:parbake-pools",
			},
		})
	}
	if len(tokens) > 0 {
		p.Private(addonsDir+"/tokens.yaml", kube.YAML(tokens...)).Because("The token of each pool.", "pools")
	}
	return ids
}
