package cluster

// Audit is the API servers' log of requests.
type Audit struct {
	// Policy is the path of a file with an audit Policy, which says what is logged.
	Policy string `yaml:"policy"`
	// Path is the log on each control-plane node. Default: /var/log/kubernetes/audit/audit.log.
	Path string `yaml:"path"`
	// MaxSize is the size, in megabytes, at which the log is rotated. Default: 100.
	MaxSize int `yaml:"maxSize"`
	// MaxBackups is how many rotated logs are kept. Default: 10.
	MaxBackups int `yaml:"maxBackups"`
	// MaxAge is for how many days a rotated log is kept. Default: 30.
	MaxAge int `yaml:"maxAge"`
}

func (l *loader) completeAudit() {}

func (l *loader) checkAudit() {}
