// Package flannel waits for a node's lease and, in docker mode, runs flanneld on etcd.
package flannel

import (
	"embed"
	"encoding/json"
	"strconv"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.service *.path *.sh *.manifest
var files embed.FS

var sources = plan.Embedded(files)

// Add puts a node on the overlay. In cni mode flanneld itself comes from the control plane's DaemonSet.
func Add(p *plan.Plan) {
	if !p.Node.RunsFlannel() {
		return
	}
	const why = "Returns as soon as flanneld has written a complete and valid lease, and fails with the reason if it does not."
	sources.Script(p, "parbake-flannel-wait").Because(why, "flannel.mode")
	sources.Unit(p, "flannel-wait.service").Because(why, "flannel.mode")
	sources.Unit(p, "flannel-wait.path").Enable().Because("Runs flannel-wait.service again when a lease comes after it has given up.", "flannel.mode")
	p.File("/etc/flannel/wait.env", plan.Env("POD_NETWORK", p.Cluster.Network.Pods.String())).
		Because("The network in which a lease must lie.", "network.pods")
	if p.Node.RunsDocker() {
		addDaemon(p)
	}
}

// LinkFlags returns the flags that tell flanneld which link and address carry the overlay.
// With none it takes the link of the default route.
func LinkFlags(p *plan.Plan) []string {
	n := p.Node
	var flags []string
	switch {
	case n.Flannel.Interface != "":
		flags = append(flags, "--iface="+n.Flannel.Interface)
	case n.Flannel.InterfaceRegex != "":
		flags = append(flags, "--iface-regex="+n.Flannel.InterfaceRegex)
	case n.IPv4().IsValid():
		flags = append(flags, "--iface="+n.IPv4().String())
	case n.LinkName() != "":
		flags = append(flags, "--iface="+n.LinkName())
	}
	if n.AccessIP.IsValid() {
		flags = append(flags, "--public-ip="+n.AccessIP.String())
	}
	if p.Cluster.Network.DualStack() && n.IPv6().IsValid() {
		flags = append(flags, "--public-ipv6="+n.IPv6().String())
	}
	return flags
}

// Tunnel returns the link on which all of the overlay's packets arrive, or "" if some arrive bare on the node's own.
func Tunnel(c *cluster.Cluster) string {
	switch f := c.Flannel; {
	case f.Backend == cluster.WireGuard:
		return "flannel-wg"
	case f.Backend == cluster.VXLAN && !f.DirectRouting:
		return "flannel." + strconv.Itoa(f.VNI)
	}
	return ""
}

// ConfigSettings are the keys that NetworkConfig reads.
var ConfigSettings = []string{"network.pods", "network.nodePrefix", "flannel.backend", "flannel.vni", "flannel.port", "flannel.directRouting"}

// NetworkConfig returns flannel's network config, as one line of JSON.
func NetworkConfig(c *cluster.Cluster) string {
	var config struct {
		Network        string
		SubnetLen      int    `json:",omitempty"`
		EnableIPv6     bool   `json:",omitempty"`
		IPv6Network    string `json:",omitempty"`
		EnableNFTables bool   `json:",omitempty"`
		Backend        struct {
			Type                  cluster.Backend
			VNI, Port, ListenPort int  `json:",omitempty"`
			DirectRouting         bool `json:",omitempty"`
		}
	}
	f := c.Flannel
	config.Network = c.Network.Pods.String()
	if f.Mode == cluster.FlannelDocker {
		config.SubnetLen = c.Network.NodePrefix
	} else {
		config.EnableNFTables = c.Kubernetes.ProxyMode == cluster.ProxyNFTables
	}
	if c.Network.DualStack() {
		config.EnableIPv6, config.IPv6Network = true, c.Network.PodsV6.String()
	}
	switch config.Backend.Type = f.Backend; f.Backend {
	case cluster.VXLAN:
		config.Backend.VNI, config.Backend.Port, config.Backend.DirectRouting = f.VNI, f.Port, f.DirectRouting
	case cluster.WireGuard:
		config.Backend.ListenPort = f.Port
	}
	return toJSON(config)
}

func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // every caller passes only text, numbers and booleans
	}
	return string(text)
}
