package audit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

var (
	levels = []string{"None", "Metadata", "Request", "RequestResponse"}
	stages = []string{"RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"}

	groupName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)
)

// firstWithAnyGroup is the first minor that takes * for an API group.
const firstWithAnyGroup = 36

// A locator gives the position and the shown path of a policy's field, such as rules.0.level.
type locator func(field string) (diag.Position, string)

type checker struct {
	locate locator
	// oldest is the oldest release of an API server.
	oldest   cluster.Version
	problems diag.List
}

// check follows pkg/audit/policy/reader.go and pkg/apis/audit/validation in k8s.io/apiserver.
func check(c *cluster.Cluster, p policy, locate locator) diag.List {
	oldest := slices.MinFunc(c.ControlPlane(), func(a, b *cluster.Node) int {
		return a.Kubernetes.Version.Compare(b.Kubernetes.Version)
	})
	ch := &checker{locate: locate, oldest: oldest.Kubernetes.Version}
	switch {
	case p.APIVersion != apiVersion:
		ch.refuse("apiVersion", fmt.Sprintf("the apiVersion is %q", p.APIVersion), "write apiVersion: "+apiVersion)
	case p.Kind != kind:
		ch.refuse("kind", fmt.Sprintf("the kind is %q", p.Kind), "write kind: "+kind)
	case len(p.Rules) == 0:
		ch.refuse("rules", "the policy has no rule", "add one, like {level: Metadata}")
	}
	ch.checkStages("omitStages", p.OmitStages)
	for i, r := range p.Rules {
		ch.checkRule(item("rules", i), r)
	}
	if i := firstToLogSecrets(p.Rules); i >= 0 {
		ch.report(rule.AuditLogsSecrets, item("rules", i)+".level",
			"level %s would write the contents of Secrets into the log; put this rule before it: "+
				`{level: Metadata, resources: [{group: "", resources: [secrets]}]}`, p.Rules[i].Level)
	}
	return ch.problems
}

func (c *checker) checkRule(at string, r cluster.AuditRule) {
	if r.Level == "" {
		c.refuse(at+".level", "the rule has no level", "give it one of "+strings.Join(levels, ", "))
	} else if !slices.Contains(levels, r.Level) {
		c.refuse(at+".level", fmt.Sprintf("%q is not a level", r.Level), yamldoc.Suggest(r.Level, levels))
	}
	c.checkStages(at+".omitStages", r.OmitStages)
	for i, resources := range r.Resources {
		c.checkResources(item(at+".resources", i), resources)
	}
	for i, url := range r.NonResourceURLs {
		if url != "*" && (!strings.HasPrefix(url, "/") || strings.Contains(strings.TrimSuffix(url, "*"), "*")) {
			c.refuse(item(at+".nonResourceURLs", i), fmt.Sprintf("%q is not a path", url),
				"start it with /, and put a * only at its end")
		}
	}
	if len(r.NonResourceURLs) > 0 && len(r.Resources)+len(r.Namespaces) > 0 {
		c.refuse(at+".nonResourceURLs", "the rule has nonResourceURLs beside resources or namespaces",
			"make two rules of it")
	}
}

func (c *checker) checkStages(at string, omitted []string) {
	for i, stage := range omitted {
		if !slices.Contains(stages, stage) {
			c.refuse(item(at, i), fmt.Sprintf("%q is not a stage", stage), yamldoc.Suggest(stage, stages))
		}
	}
}

func (c *checker) checkResources(at string, r cluster.AuditResources) {
	const longestGroup = 253
	switch {
	case r.Group == "*" && c.oldest.Minor < firstWithAnyGroup:
		c.refuse(at+".group", "Kubernetes "+c.oldest.Series()+" has no group *", "list the groups by name")
	case r.Group == "" || r.Group == "*":
	case !groupName.MatchString(r.Group) || len(r.Group) > longestGroup:
		c.refuse(at+".group", fmt.Sprintf("%q is not an API group", r.Group),
			"write it in lower case and with no version, like apps")
	}
	if len(r.ResourceNames) > 0 && len(r.Resources) == 0 {
		c.refuse(at+".resourceNames", "resourceNames has no resources beside it",
			"say which resources have these names")
	}
}

func (c *checker) refuse(field, mistake, remedy string) {
	c.report(rule.AuditPolicyInvalid, field, "%s, so kube-apiserver would exit; %s", mistake, remedy)
}

func (c *checker) report(r rule.Rule, field, format string, args ...any) {
	at, path := c.locate(field)
	c.problems.Add(r.Problem(at, path, format, args...))
}

func item(list string, i int) string { return fmt.Sprintf("%s.%d", list, i) }
