// Package network checks for what would cut a node or its containers off.
package network

import (
	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// Check reports the problems of a node's network.
func Check(c *merged.Config) {
	checkKernelArguments(c)
	checkSysctls(c)
	if len(c.Snippets) == 0 {
		return
	}
	checkDaemonRuns(c)
	checkOtherDaemons(c)
	if c.OS.Network == platform.NM {
		checkNetworkManager(c)
	} else {
		checkNetworkd(c)
	}
	checkHosts(c)
	checkHostname(c)
	checkResolver(c)
	checkModprobe(c)
	checkDownloads(c)
}
