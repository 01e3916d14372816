package controlplane

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

const (
	addonsDir    = "/etc/kubernetes/addons"
	ownDir       = addonsDir + "/parbake"
	userDir      = addonsDir + "/user"
	revisionPath = "/etc/parbake/addons.env"
	tokenLabel   = "parbake.github.io/token"
)

// addAddons writes what belongs to the cluster and to no node, and the unit that applies it.
func addAddons(p *plan.Plan, client etcd.Files) {
	version := p.Cluster.Kubernetes.Version
	first := len(p.Items)
	addKubeProxy(p)
	addCoreDNS(p)
	addFlannel(p)
	p.File(ownDir+"/rbac.yaml", sources.Text(p, "rbac.yaml")).
		Because("Gives administrators their rights, and lets pools' machines ask for certificates and renew them.",
			"kubernetes.bootstrap").
		OnChange(plan.API)
	tokens := addTokens(p)
	for i, manifest := range p.Fleet.Manifests {
		p.File(fmt.Sprintf("%s/%04d-%s", userDir, i, manifest.Name), manifest.Contents).
			PrivateIf(manifest.HoldsSecret).
			Because("One of your manifests.", "kubernetes.manifests").
			OnChange(plan.API)
	}
	applied := []string{sharedConfig(p, sharedSettings{version, client, p.IsRotating()})}
	for _, item := range p.Items[first:] {
		applied = append(applied, item.Path, item.Contents)
	}
	addRevision(p, digest(applied...), tokens)

	p.File("/etc/parbake/addons.jq", sources.Text(p, "addons.jq")).
		Because("Decides whether this image's add-ons are newer than the cluster's, and which tokens stay valid.",
			"roles").
		OnChange(plan.Live)
	p.File(addonsDir+"/kubelet-client.yaml", sources.Text(p, "kubelet-client.yaml")).
		Because("Lets the API server call kubelets, for logs, exec and port-forward. "+
			"Every control-plane node applies it.", "roles").
		OnChange(plan.API)
	addAddonsService(p)
}

func addAddonsService(p *plan.Plan) {
	const name = "parbake-addons"
	if p.Cluster.RunsKubeProxy() {
		addService(p, name,
			"Applies flannel, kube-proxy, CoreDNS, kubeadm's ConfigMaps, pools' tokens and your manifests, "+
				"until it succeeds.")
		return
	}
	const why = "Applies the add-ons other than kube-proxy, pools' tokens and your manifests, until it succeeds."
	sources.Unit(p, name+".service").Enable().Because(why, "roles").OnChange(plan.Restart)
	// A kube-proxy that the cluster has already stays: only its operator knows when the replacement works.
	p.Script(name, sources.Fill(p, name+".sh", "\tapply_kube_proxy || return", "")).
		Because(why, "roles", "kubernetes.proxyMode").
		OnChange(plan.Restart)
}

func addRevision(p *plan.Plan, revision string, tokens []string) {
	version := p.Cluster.Kubernetes.Version
	var peers []string
	for _, n := range p.Cluster.ControlPlane() {
		if n.Kubernetes.Version == version {
			peers = append(peers, n.Name)
		}
	}
	// A canary leaves the add-ons alone: kube-proxy must not be newer than any API server.
	canary := p.Node.Kubernetes.Version != version
	env := plan.Env(
		"REVISION", revision,
		"PEERS", strings.Join(peers, " "),
		"CANARY", plan.Flag(canary),
		"KUBERNETES_MINOR", strconv.Itoa(version.Minor),
		"TOKENS", strings.Join(tokens, ","),
	)
	p.File(revisionPath, env).
		Because("Names this image's add-ons by their digest, so that an older image does not revert newer ones.",
			"kubernetes", "flannel", "network", "dns.domain", "nodes", "pools").
		OnChange(plan.API)
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// pinned returns NAME:TAG@DIGEST if the lock has the image's digest, and else NAME:TAG.
func pinned(p *plan.Plan, image string) string {
	if digest := p.Cluster.Lock.ImageDigest(image); digest != "" {
		return image + "@" + digest
	}
	return image
}

// addKubeProxy names the image for parbake-addons, since kubeadm patches kube-proxy only from 1.37 on.
// Source: knownTargets in cmd/kubeadm/app/util/patches/patches.go of each minor.
func addKubeProxy(p *plan.Plan) {
	if !p.Cluster.RunsKubeProxy() {
		return
	}
	image := catalog.KubernetesImage("kube-proxy", p.Cluster.Kubernetes.Version)
	p.AddonImage(image).Because("The add-on that routes Services on every node.",
		"kubernetes.version", "kubernetes.proxyMode")
	p.File(addonsDir+"/kube-proxy.image", pinned(p, image)+"\n").
		Because("The image that replaces kubeadm's in kube-proxy's DaemonSet.", "kubernetes.version").
		OnChange(plan.API)
}

// addCoreDNS patches kubeadm's Deployment. kubeadm still finds the version in an image that has a digest.
// Source: TagFromImage in cmd/kubeadm/app/util/image/image.go.
func addCoreDNS(p *plan.Plan) {
	image := catalog.ForMinor(p.Cluster.Kubernetes.Version.Minor).CoreDNSImage()
	p.AddonImage(image).Because("The add-on that is the cluster's DNS.", "kubernetes.version")
	const patch = "corednsdeployment.yaml"
	p.File(patchesDir+"/"+patch, sources.Fill(p, patch, "@IMAGE@", pinned(p, image))).
		Because("What parbake changes in kubeadm's Deployment of CoreDNS.", "kubernetes.version").
		OnChange(plan.API)
}

func addFlannel(p *plan.Plan) {
	if p.Cluster.Flannel.Mode != cluster.FlannelCNI {
		return
	}
	config := flannel.NetworkConfig(p.Cluster)
	text := sources.Fill(p, "flannel.yaml",
		"@NET_CONF@", config,
		"@CONFIG_DIGEST@", digest(config),
		"@START@", strconv.Quote(unexpanded(sources.Text(p, "start-flanneld.sh"))),
		"@IMAGE@", pinned(p, flannel.Image(p.Cluster)),
		"@CNI_IMAGE@", pinned(p, flannel.CNIImage(p.Cluster)),
	)
	settings := append([]string{"flannel.version", "network.podsV6"}, flannel.ConfigSettings...)
	p.File(ownDir+"/flannel.yaml", text).
		Because("flannel's account, config and DaemonSet.", settings...).
		OnChange(plan.API)
}

// addTokens writes one bootstrap token for each pool, and returns their ids. During a rotation a pool has two,
// in the same order in both steps, so that the second step leaves the add-ons alone.
func addTokens(p *plan.Plan) (ids []string) {
	trusted := plan.Trusted(p.Keys)
	slices.SortFunc(trusted, func(a, b plan.Keys) int { return a.Epoch() - b.Epoch() })
	var tokens []kube.Object
	for _, pool := range p.Cluster.Nodes {
		if !pool.Pool {
			continue
		}
		for _, keys := range trusted {
			id, secret := keys.BootstrapToken(pool.Name, pool.KeyGeneration)
			ids = append(ids, id)
			tokens = append(tokens, tokenSecret(pool.Name, id, secret))
		}
	}
	if len(tokens) > 0 {
		p.Private(addonsDir+"/tokens.yaml", kube.YAML(tokens...)).
			Because("The token of each pool.", "pools").
			OnChange(plan.API)
	}
	return ids
}

func tokenSecret(pool, id, secret string) kube.Object {
	return kube.Object{
		"apiVersion": "v1",
		"kind":       "Secret",
		"type":       "bootstrap.kubernetes.io/token",
		"metadata": kube.Object{
			"name":      "bootstrap-token-" + id,
			"namespace": "kube-system",
			"labels":    kube.Object{tokenLabel: id},
		},
		"stringData": kube.Object{
			"description":                    "parbake pool " + pool,
			"token-id":                       id,
			"token-secret":                   secret,
			"usage-bootstrap-authentication": "true",
			"auth-extra-groups":              "system:bootstrappers:parbake-pools",
		},
	}
}
