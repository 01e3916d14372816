package fleetdiff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/internal/part/envfile"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
)

// This file is frozen. It reads what parbake wrote before configs had a record, which fixtures/old-builds shows,
// so its paths and formats do not follow later changes and a new concern adds nothing to it.

// A legacyReader makes up the roles and facts of a config that has no record.
// A file that is absent or does not parse gives none, so somebody else's config is a worker without facts.
type legacyReader struct {
	kubeletConfigs cache[string, legacyKubeletConfig]
}

// LegacyRecord makes up the roles and facts of one config that has no record. It knows no worker.
func LegacyRecord(config inspect.Config) *record.Record { return new(legacyReader).read(config) }

// legacyConfig is a config, and the record that is being made of it.
type legacyConfig struct {
	inspect.Config
	record *record.Record
}

func (r *legacyReader) read(config inspect.Config) *record.Record {
	c := legacyConfig{Config: config, record: &record.Record{Facts: record.Facts{}}}
	c.readControlPlane()
	c.readEtcd()
	c.readKubelet(&r.kubeletConfigs)
	c.readFlannel()
	c.readAuthorities()
	return c.record
}

func (c legacyConfig) text(path string) string {
	return c.Get(path).Contents
}

func (c legacyConfig) set(fact record.Fact, value string) {
	if value != "" {
		c.record.Facts[fact] = value
	}
}

func (c legacyConfig) setList(fact record.Fact, members []string) {
	c.set(fact, strings.Join(sorted(members), ","))
}

const legacyFlannelAddon = "/etc/kubernetes/addons/parbake/flannel.yaml"

func (c legacyConfig) readControlPlane() {
	// With kubernetes.bootstrap: none, a control-plane node has only the last two, or one of them.
	onlyThere := []string{
		"/etc/kubernetes/ssl/ca.key",
		"/etc/kubernetes/ssl/apiserver-etcd-client.crt",
		legacyFlannelAddon,
	}
	if slices.ContainsFunc(onlyThere, c.Has) {
		c.record.Roles = append(c.record.Roles, "control-plane")
	}

	var kubeadm struct {
		Version    string `yaml:"kubernetesVersion"`
		Endpoint   string `yaml:"controlPlaneEndpoint"`
		Networking struct {
			Pods     string `yaml:"podSubnet"`
			Services string `yaml:"serviceSubnet"`
		}
		ControllerManager struct {
			Flags []struct{ Name, Value string } `yaml:"extraArgs"`
		} `yaml:"controllerManager"`
	}
	decodeKind(c.text("/etc/kubernetes/kubeadm-config.yaml"), "ClusterConfiguration", &kubeadm)
	c.set(record.ControlPlaneVersion, strings.TrimPrefix(kubeadm.Version, "v"))
	c.set(record.APIEndpoint, kubeadm.Endpoint)
	c.set(record.PodNetwork, kubeadm.Networking.Pods)
	c.set(record.ServiceNetwork, kubeadm.Networking.Services)
	var prefixes []string
	for _, flag := range kubeadm.ControllerManager.Flags { // sorted by name
		if flag.Name == "node-cidr-mask-size-ipv4" || flag.Name == "node-cidr-mask-size-ipv6" {
			prefixes = append(prefixes, "/"+flag.Value)
		}
	}
	c.set(record.NodePrefix, strings.Join(prefixes, ","))
}

// decodeKind decodes the first of a text's YAML documents that is of a Kubernetes kind.
func decodeKind(text, kind string, into any) {
	if text == "" {
		return
	}
	documents := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := documents.Decode(&document); err != nil {
			return
		}
		var header struct{ Kind string }
		if document.Decode(&header) == nil && header.Kind == kind {
			_ = document.Decode(into) // a field of another type stays empty
			return
		}
	}
}

func (c legacyConfig) readEtcd() {
	env := envfile.Parse(c.text("/etc/etcd/etcd.env"))
	if env["ETCD_INITIAL_CLUSTER"] == "" {
		return
	}
	c.record.Roles = append(c.record.Roles, "etcd")
	c.set(record.EtcdAddress, hostOf(env["ETCD_INITIAL_ADVERTISE_PEER_URLS"]))

	var members []string
	for member := range strings.SplitSeq(env["ETCD_INITIAL_CLUSTER"], ",") {
		name, peerURL, _ := strings.Cut(member, "=")
		members = append(members, name+"="+hostOf(peerURL))
	}
	c.setList(record.EtcdMembers, members)

	for line := range strings.Lines(c.text("/etc/parbake/downloads")) {
		source, _, _ := strings.Cut(line, " ")
		if rest, ok := strings.CutPrefix(path.Base(source), "etcd-v"); ok { // etcd-v3.5.30-linux-amd64.tar.gz
			version, _, _ := strings.Cut(rest, "-linux-")
			c.set(record.EtcdVersion, version)
		}
	}
}

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

type legacyKubeletConfig struct {
	Domain string                                `yaml:"clusterDomain"`
	Taints []struct{ Key, Value, Effect string } `yaml:"registerWithTaints"`
}

func (c legacyConfig) readKubelet(parsed *cache[string, legacyKubeletConfig]) {
	const (
		configFile = "/etc/kubernetes/kubelet-config.yaml"
		// dropIn takes its place with kubernetes.bootstrap: none.
		dropIn = "/etc/kubernetes/kubelet.conf.d/10-parbake.conf"
	)
	env := envfile.Parse(c.text("/etc/parbake/kubelet.env"))
	c.record.Pool = env["POOL"] != ""
	// The kubelet that only runs flannel's static pod has none of these.
	toJoin := []string{"/etc/kubernetes/kubelet.conf", "/etc/kubernetes/bootstrap-kubelet.conf", dropIn}
	if !slices.ContainsFunc(toJoin, c.Has) {
		return
	}
	c.record.Facts[record.KubeletLabels] = ""
	c.setList(record.KubeletLabels, strings.Split(env["NODE_LABELS"], ","))

	text := cmp.Or(c.text(configFile), c.text(dropIn))
	kubelet := parsed.get(text, func() (kubelet legacyKubeletConfig) {
		decodeKind(text, "KubeletConfiguration", &kubelet)
		return kubelet
	})
	c.set(record.DNSDomain, kubelet.Domain)
	var taints []string
	for _, t := range kubelet.Taints {
		taints = append(taints, strings.TrimSuffix(t.Key+"="+t.Value, "=")+":"+t.Effect)
	}
	c.setList(record.KubeletTaints, taints)
}

func (c legacyConfig) readFlannel() {
	const dockerNetwork = "/etc/flannel/network.json"
	_, joinsKubernetes := c.record.Facts[record.KubeletLabels]
	switch {
	case c.Has(dockerNetwork):
		c.set(record.FlannelMode, "docker")
		key := envfile.Parse(c.text("/etc/flannel/etcd.env"))["CONFIG_KEY"]
		c.set(record.FlannelEtcdPrefix, strings.TrimSuffix(key, "/config"))
		c.readFlannelNetwork(c.text(dockerNetwork))
	case joinsKubernetes && c.Has("/etc/flannel/wait.env"):
		c.set(record.FlannelMode, "cni")
		var configMap struct{ Data map[string]string }
		decodeKind(c.text(legacyFlannelAddon), "ConfigMap", &configMap)
		c.readFlannelNetwork(configMap.Data["net-conf.json"])
	case joinsKubernetes && c.Has("/etc/parbake/kubelet.env"):
		c.set(record.FlannelMode, "none")
	}
}

func (c legacyConfig) readFlannelNetwork(text string) {
	var config struct {
		Network, IPv6Network string
		SubnetLen            int
		Backend              struct {
			Type                  string
			VNI, Port, ListenPort int
		}
	}
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		return
	}
	c.set(record.PodNetwork, strings.TrimSuffix(config.Network+","+config.IPv6Network, ","))
	if config.SubnetLen > 0 {
		c.set(record.NodePrefix, fmt.Sprintf("/%d", config.SubnetLen))
	}
	backend := config.Backend
	switch backend.Type {
	case "vxlan":
		c.set(record.FlannelTransport, fmt.Sprintf("vxlan VNI %d port %d", backend.VNI, backend.Port))
	case "wireguard":
		c.set(record.FlannelTransport, fmt.Sprintf("wireguard port %d", backend.ListenPort))
	case "host-gw":
		c.set(record.FlannelTransport, "host-gw")
	}
}

// legacyAuthorities says where each authority's certificate may be.
// An etcd member does not show which of two authorities it has, so its certificate stands for both.
var legacyAuthorities = map[string][]string{
	"kubernetes":   {"/etc/kubernetes/ssl/ca.crt"},
	"front-proxy":  {"/etc/kubernetes/ssl/front-proxy-ca.crt"},
	"etcd":         {"/etc/ssl/etcd/ssl/ca.pem", "/etc/kubernetes/ssl/etcd/ca.crt"},
	"flannel-etcd": {"/etc/ssl/etcd/ssl/ca.pem", "/etc/flannel/certs/ca_cert.crt"},
}

func (c legacyConfig) readAuthorities() {
	for name, paths := range legacyAuthorities {
		for _, path := range paths {
			c.set(record.Authority(name), record.Fingerprint(c.text(path)))
		}
	}
}
