package cluster

// Disk is a data disk.
type Disk struct {
	// Device is the disk, by a name that does not change, such as one in `/dev/disk/by-path`.
	Device string `yaml:"device"`
	// Mount is the folder at which it is mounted.
	Mount string `yaml:"mount"`
	// Wipe has each re-image erase the disk. Default: false.
	Wipe bool `yaml:"wipe"`
}

func (n *Node) completeDisks() {}

func (l *loader) checkDisks(*Node) {}
