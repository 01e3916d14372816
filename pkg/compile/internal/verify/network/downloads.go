package network

import (
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// checkDownloads finds what Ignition fetches before the node's own network settings apply.
func checkDownloads(c *merged.Config) {
	for _, e := range c.Entries {
		if e.Payload.Remote && len(c.Node.StaticAddresses()) > 0 {
			c.Report(rule.RemoteWithoutNetwork, c.At("contents.source", e.Name),
				"Ignition downloads %s before the node's static address exists, "+
					"so it needs DHCP or an ip= kernel argument; bake it in with local", e.Name)
		}
	}
}
