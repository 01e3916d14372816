// Package disks checks partitions, file systems and kernel arguments against the disk that the node boots from.
package disks

import "github.com/parbake/parbake/pkg/compile/internal/verify/merged"

// Check reports the problems of a node's disks.
func Check(c *merged.Config) {
	checkKernelArguments(c)
}
