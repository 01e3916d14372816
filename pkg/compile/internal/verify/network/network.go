// Package network checks for what would cut a node or its containers off.
package network

import "github.com/parbake/parbake/pkg/compile/internal/verify/merged"

// Check reports the problems of a node's network.
func Check(c *merged.Config) {
	checkSysctls(c)
	checkNetworkFiles(c)
	checkDownloads(c)
}
