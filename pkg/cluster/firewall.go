package cluster

import "net/netip"

// Firewall says who may connect to a node.
type Firewall struct {
	// Trusted lists the networks that reach SSH and the cluster's own ports.
	Trusted []netip.Prefix `yaml:"trusted"`
	// Allow lists ports that are open to everyone.
	Allow []string `yaml:"allow"`
}

func (l *loader) checkFirewalls() {}
