// Package audit reads the policy of kubernetes.audit, and checks it as the API server will.
package audit

import (
	_ "embed"
	"regexp"
	"strings"

	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/diag"
)

//go:embed policy.yaml
var builtIn string

const (
	key        = "kubernetes.audit"
	apiVersion = "audit.k8s.io/v1"
	kind       = "Policy"
)

// policy is the type Policy of k8s.io/apiserver/pkg/apis/audit/v1.
type policy struct {
	APIVersion        string              `yaml:"apiVersion"`
	Kind              string              `yaml:"kind"`
	Metadata          map[string]any      `yaml:"metadata"`
	Rules             []cluster.AuditRule `yaml:"rules"`
	OmitStages        []string            `yaml:"omitStages"`
	OmitManagedFields bool                `yaml:"omitManagedFields"`
}

// Files returns the files that Read reads.
func Files(c *cluster.Cluster) []string {
	if a := c.Kubernetes.Audit; a != nil && a.Policy != "" {
		return []string{c.Resolve(a.Policy)}
	}
	return nil
}

// Read returns the policy as the nodes get it. It is empty if the cluster has no audit log.
func Read(c *cluster.Cluster) (string, diag.List) {
	a := c.Kubernetes.Audit
	switch {
	case a == nil || !c.RunsKubeadm():
		return "", nil
	case a.Policy != "":
		return readFile(c, a.Policy)
	case a.Rules != nil:
		p := policy{APIVersion: apiVersion, Kind: kind, Rules: a.Rules}
		return p.text(), check(c, p, func(field string) (diag.Position, string) {
			return placeInClusterFile(c, key+"."+field)
		})
	}
	return builtIn, nil
}

func readFile(c *cluster.Cluster, written string) (string, diag.List) {
	file := c.Resolve(written)
	data, err := yamldoc.ReadFile(file)
	if err != nil {
		var problems diag.List
		problems.Errorf(c.Source(key+".policy"), key+".policy",
			"cannot read %s: %v (paths are relative to the cluster file)", redact.Message(written), err)
		return "", problems
	}
	doc, problems := yamldoc.Parse(file, data)
	if doc == nil {
		return "", problems
	}
	var p policy
	problems = append(problems, yamldoc.Decode(doc, &p)...)
	if problems.HasErrors() {
		// As a rule's errors, they let diff compare a policy with its correction.
		for i := range problems {
			problems[i].Rule = rule.AuditPolicyInvalid.Name
		}
		return p.text(), problems
	}
	return p.text(), append(problems, check(c, p, func(field string) (diag.Position, string) {
		nearest := doc.Nearest(field)
		return nearest.Pos(), nearest.Path
	})...)
}

var index = regexp.MustCompile(`\.(\d+)`)

// placeInClusterFile returns where a key stands, or else the closest value above it.
func placeInClusterFile(c *cluster.Cluster, key string) (diag.Position, string) {
	for c.Source(key).Line == 0 {
		key = key[:strings.LastIndex(key, ".")]
	}
	return c.Source(key), index.ReplaceAllString(key, "[$1]")
}

// text writes the policy in one spelling, so that the API server reads what has been checked.
func (p policy) text() string {
	object := kube.Object{"apiVersion": p.APIVersion, "kind": p.Kind, "rules": p.Rules}
	if len(p.OmitStages) > 0 {
		object["omitStages"] = p.OmitStages
	}
	if p.OmitManagedFields {
		object["omitManagedFields"] = true
	}
	return kube.YAML(object)
}
