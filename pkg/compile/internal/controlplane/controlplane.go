// Package controlplane runs Kubernetes' control plane. No node is special: each makes
// its own static pods with kubeadm, and any of them applies what the cluster shares.
package controlplane

import (
	"embed"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/etcd"
	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.jq *.service *.sh *.yaml
var files embed.FS

var sources = plan.Embedded(files)

const (
	kubeadmPath = "/etc/kubernetes/kubeadm-config.yaml"
	patchesDir  = "/etc/kubernetes/patches"
)

// staticPods are those that kubeadm writes. Each has an image of its name.
var staticPods = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}

// Concern is the control plane.
var Concern = plan.Concern{Add: Add, Handle: Handle, Invariants: invariants}

// Add sets up a node with the role control-plane.
func Add(p *plan.Plan) {
	if !p.Node.Has(cluster.RoleControlPlane) {
		return
	}
	p.HoldsAuthorityKey = true
	p.TCP(cluster.APIServerPort).Because("The Kubernetes API.", "roles")
	client := etcd.AddClient(p, "kube-apiserver", etcd.Files{
		CA:   kube.CertDir + "/etcd/ca.crt",
		Cert: kube.CertDir + "/apiserver-etcd-client.crt",
		Key:  kube.CertDir + "/apiserver-etcd-client.key",
	})
	if p.Cluster.RunsKubeadm() || p.Node.RunsFlannel() {
		p.Uses(flannel.Invariants...)
	}
	if !p.Cluster.RunsKubeadm() {
		// Whoever forms the cluster finds flannel ready to apply.
		addFlannel(p)
		return
	}
	p.Uses(invariants...)
	addKeys(p)
	addCertificates(p)
	addStaticPods(p, client)
	addPodFiles(p)

	others := otherAPIServers(p)
	env := plan.Env(
		"NODE_NAME", p.Node.Name,
		"API_SERVER", localAPIServer(p.Node),
		"OTHER_API_SERVERS", strings.Join(others, " "),
		"KUBECONFIG", superAdminKubeconfig,
		"KUBECACHEDIR", "/run/parbake/kubectl",
		"ETCD_ENDPOINTS", strings.Join(etcd.APIServerEndpoints(p.Cluster), " "),
		"ETCD_CA", client.CA,
		"ETCD_CERT", client.Cert,
		"ETCD_KEY", client.Key,
		"UNPINNED_IMAGES", strings.Join(unpinnedImages(p), " "),
	)
	p.File(kube.ControlPlaneEnv, env).
		Because("Where this node's units find the API servers, etcd and the static pods' images.",
			"name", "ip", "etcd.external", "kubernetes.version", "kubernetes.vip").
		OnChange(plan.Restart)

	// A restart would take along the units that require it, and write nothing.
	const why = "Has kubeadm write this node's static pods, on first boot and on the boot after a change to them."
	sources.Unit(p, "parbake-control-plane.service").Enable().Because(why, "roles").OnChange(plan.Live)
	sources.Script(p, "parbake-control-plane").Because(why, "roles").OnChange(plan.Live)
	if len(others) > 0 {
		addService(p, "parbake-api-gate",
			"Sends clients to another control-plane node while this one's API server is not ready.")
	}
	addLocalAPI(p)
	addLabels(p)
	addAddons(p, client)
}

// addService adds the enabled unit of that name, and its script.
func addService(p *plan.Plan, name, why string) {
	sources.Unit(p, name+".service").Enable().Because(why, "roles").OnChange(plan.Restart)
	sources.Script(p, name).Because(why, "roles").OnChange(plan.Restart)
}

func otherAPIServers(p *plan.Plan) (urls []string) {
	for _, n := range p.Cluster.ControlPlane() {
		if n != p.Node {
			urls = append(urls, apiServerAt(n.AccessAddress()))
		}
	}
	return urls
}

// unpinnedImages are those of the static pods that may be pulled by their tags.
func unpinnedImages(p *plan.Plan) (images []string) {
	for _, pod := range staticPods {
		image := catalog.KubernetesImage(pod, p.Node.Kubernetes.Version)
		if p.Cluster.Lock.ImageDigest(image) == "" {
			images = append(images, image)
		}
	}
	return images
}

func addStaticPods(p *plan.Plan, client etcd.Files) {
	version := p.Node.Kubernetes.Version
	for _, pod := range staticPods {
		p.Image(catalog.KubernetesImage(pod, version)).
			Because("A static pod of the control plane.", "kubernetes.version")
	}
	shared := sharedConfig(p, sharedSettings{version, client, p.IsRotating()})
	p.File(kubeadmPath, kube.YAML(initConfig(p.Node))+"---\n"+shared).
		Because("All that kubeadm is told.", kubeadmSettings...).
		OnChange(plan.Restart)

	if p.Node.Host.SELinux != cluster.SELinuxEnforcing {
		return
	}
	// container-selinux keeps container_t out of /etc/kubernetes.
	for _, pod := range staticPods {
		p.File(patchesDir+"/"+pod+"-selinux.yaml", "spec: {securityContext: {seLinuxOptions: {type: spc_t}}}\n").
			Because("Lets this static pod read its files in /etc/kubernetes under SELinux.", "host.selinux").
			OnChange(plan.Restart)
	}
}
