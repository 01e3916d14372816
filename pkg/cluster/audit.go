package cluster

import (
	"math"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
)

// Audit is the API servers' log of requests.
type Audit struct {
	// Policy is the path of a file with an audit Policy, which says what is logged.
	// Without it or `rules`, a built-in policy logs who did what, and no secret.
	Policy string `yaml:"policy"`
	// Rules lists the rules of a policy in place of a file. The first that matches a request decides.
	Rules []AuditRule `yaml:"rules"`
	// Path is the log on each control-plane node, below `/var/log`. With `"-"`, it is the API server's output.
	// Default: /var/log/kubernetes/audit/audit.log.
	Path string `yaml:"path"`
	// MaxSize is the size, in megabytes, at which the log is rotated. Default: 100.
	MaxSize int `yaml:"maxSize"`
	// MaxBackups is how many rotated logs are kept. With 0, their number has no limit. Default: 10.
	MaxBackups int `yaml:"maxBackups"`
	// MaxAge is for how many days a rotated log is kept. With 0, its age has no limit. Default: 30.
	MaxAge int `yaml:"maxAge"`
}

// AuditRule is a rule of an audit Policy. It matches the requests that all of its lists match.
type AuditRule struct {
	// Level is how much is logged: `None`, `Metadata`, `Request` or `RequestResponse`.
	Level string `yaml:"level" json:"level"`
	// Users lists the names of users.
	Users []string `yaml:"users" json:"users,omitempty"`
	// UserGroups lists groups, in one of which the user must be.
	UserGroups []string `yaml:"userGroups" json:"userGroups,omitempty"`
	// Verbs lists verbs, such as `create`.
	Verbs []string `yaml:"verbs" json:"verbs,omitempty"`
	// Resources lists resources by their API group.
	Resources []AuditResources `yaml:"resources" json:"resources,omitempty"`
	// Namespaces lists namespaces. `""` stands for the resources that have none.
	Namespaces []string `yaml:"namespaces" json:"namespaces,omitempty"`
	// NonResourceURLs lists paths, such as `/healthz*`.
	NonResourceURLs []string `yaml:"nonResourceURLs" json:"nonResourceURLs,omitempty"`
	// OmitStages lists the stages of a request that are not logged, such as `RequestReceived`.
	OmitStages []string `yaml:"omitStages" json:"omitStages,omitempty"`
	// OmitManagedFields leaves `metadata.managedFields` out of the bodies that are logged.
	OmitManagedFields *bool `yaml:"omitManagedFields" json:"omitManagedFields,omitempty"`
}

// AuditResources are resources of one API group.
type AuditResources struct {
	// Group is the API group, with no version. `""` is the core group.
	Group string `yaml:"group" json:"group"`
	// Resources lists resources, such as `pods` or `pods/exec`. Without it, the whole group matches.
	Resources []string `yaml:"resources" json:"resources,omitempty"`
	// ResourceNames lists the names of objects.
	ResourceNames []string `yaml:"resourceNames" json:"resourceNames,omitempty"`
}

const (
	auditKey         = "kubernetes.audit"
	defaultAuditPath = "/var/log/kubernetes/audit/audit.log"
)

// completeAudit fills in the least that the CIS Kubernetes Benchmark asks for.
func (l *loader) completeAudit() {
	if a := l.Kubernetes.Audit; a != nil {
		setDefault(l, auditKey+".path", &a.Path, defaultAuditPath)
		setDefault(l, auditKey+".maxSize", &a.MaxSize, 100)
		setDefault(l, auditKey+".maxBackups", &a.MaxBackups, 10)
		setDefault(l, auditKey+".maxAge", &a.MaxAge, 30)
	}
}

// setDefault is for a key whose zero value, once written, means something else than its default.
func setDefault[T any](l *loader, key string, field *T, value T) {
	if !l.doc.Get(key).IsSet() {
		*field = value
	}
}

func (l *loader) checkAudit() {
	a := l.Kubernetes.Audit
	if a == nil && l.doc.Get(auditKey).IsBlank() {
		l.problems.Add(rule.KeyWithoutValue.Problem(l.KeySource(auditKey), auditKey,
			"this key has no value, so nothing is logged; write {} for the defaults"))
	}
	if a == nil || !l.needsKubeadm(auditKey) {
		return
	}
	if a.Policy != "" && a.Rules != nil {
		l.keyErrorf(l.doc, auditKey+".rules", "%s has the rules; move these into it, or remove policy", a.Policy)
	}
	l.checkRange(l.doc, auditKey+".maxSize", a.MaxSize, 1, math.MaxInt32)
	l.checkRange(l.doc, auditKey+".maxBackups", a.MaxBackups, 0, math.MaxInt32)
	l.checkRange(l.doc, auditKey+".maxAge", a.MaxAge, 0, longestAuditAge)
	if a.Path != "-" {
		l.checkAuditPath(a.Path)
	}
}

// longestAuditAge is a hundred years. At about 292, the API server's arithmetic overflows, and it deletes every log.
const longestAuditAge = 36500

// othersLogs are written or pruned by auditd, journald and the kubelet.
var othersLogs = []string{"/var/log/audit/audit.log", "/var/log/journal", "/var/log/pods", "/var/log/containers"}

func (l *loader) checkAuditPath(written string) {
	const key = auditKey + ".path"
	file := path.Clean(written)
	// A path above another program's logs is a folder.
	overlaps := func(other string) bool { return platform.InTree(file, other) || platform.InTree(other, file) }
	switch {
	case !strings.HasPrefix(file, "/var/log/") || strings.HasSuffix(written, "/"):
		l.errorf(l.doc, key, "%q is not a file below /var/log; write it like %s, or \"-\" for the API server's output",
			written, defaultAuditPath)
	case slices.ContainsFunc(othersLogs, overlaps):
		l.errorf(l.doc, key, "%s belongs to another program's logs; write it like %s", written, defaultAuditPath)
	}
}

// needsKubeadm warns of a key of the control plane if parbake does not set that up, and reports whether it does.
func (l *loader) needsKubeadm(key string) bool {
	switch {
	case l.Flannel.Mode == FlannelDocker:
		l.warnUnused("when flannel.mode is docker", key)
	case !l.RunsKubeadm():
		l.warnUnused("with kubernetes.bootstrap none, where another tool sets up the cluster", key)
	}
	return l.RunsKubeadm()
}
