package flannel

import (
	"encoding/json"
	"net/netip"

	"github.com/parbake/parbake/pkg/cluster"
)

// ConfigSettings are the keys that NetworkConfig reads.
var ConfigSettings = []string{
	"network.pods", "network.nodePrefix", "flannel.backend", "flannel.vni", "flannel.port", "flannel.directRouting",
}

type networkConfig struct {
	Network        netip.Prefix
	SubnetLen      int          `json:",omitempty"`
	EnableIPv6     bool         `json:",omitempty"`
	IPv6Network    netip.Prefix `json:",omitzero"`
	EnableNFTables bool         `json:",omitempty"`
	Backend        backendConfig
}

type backendConfig struct {
	Type          cluster.Backend
	VNI           int  `json:",omitempty"`
	Port          int  `json:",omitempty"`
	ListenPort    int  `json:",omitempty"`
	DirectRouting bool `json:",omitempty"`
}

// NetworkConfig returns flannel's network config, as one line of JSON.
func NetworkConfig(c *cluster.Cluster) string {
	f := c.Flannel
	config := networkConfig{Network: c.Network.Pods, Backend: backendConfig{Type: f.Backend}}
	if f.Mode == cluster.FlannelDocker {
		config.SubnetLen = c.Network.NodePrefix
	} else {
		config.EnableNFTables = c.Kubernetes.ProxyMode == cluster.ProxyNFTables
	}
	if c.Network.DualStack() {
		config.EnableIPv6 = true
		config.IPv6Network = c.Network.PodsV6
	}
	switch f.Backend {
	case cluster.VXLAN:
		config.Backend.VNI = f.VNI
		config.Backend.Port = f.Port
		config.Backend.DirectRouting = f.DirectRouting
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
