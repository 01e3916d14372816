package cluster

// EtcdBackup is a schedule of snapshots.
type EtcdBackup struct {
	// Schedule says when to save a snapshot, as systemd's `OnCalendar` does. Default: daily.
	Schedule string `yaml:"schedule"`
	// Keep is how many snapshots each member keeps. Default: 7.
	Keep int `yaml:"keep"`
	// Path is the folder for the snapshots. Default: /var/backups/etcd.
	Path string `yaml:"path"`
	// Command is a program and its arguments, which copies each snapshot away.
	Command []string `yaml:"command" spaces:"kept"`
}

func (l *loader) completeBackup() {}

func (l *loader) checkBackup() {}
