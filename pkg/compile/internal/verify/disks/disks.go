// Package disks checks partitions, file systems and kernel arguments against the disk that the node boots from.
package disks

import (
	datadisks "github.com/parbake/parbake/pkg/compile/internal/disks"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// Check reports the problems of a node's disks.
func Check(c *merged.Config) {
	checkKernelArguments(c)
	checkUnits(c)
	hasDataDisks := datadisks.AreAdded(c.Plan)
	if s := c.Storage; len(s.Disks)+len(s.Raid)+len(s.Luks)+len(s.Filesystems) == 0 && !hasDataDisks {
		return
	}
	s := newStorage(c)
	if hasDataDisks {
		s.checkDataDisks()
	}
	s.checkDevices()
	s.checkSystemIsKept()
	s.checkPartitions()
	s.checkFilesystemPaths()
}
