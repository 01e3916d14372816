package audit

import (
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
)

// firstToLogSecrets returns the index of the first rule that can log the body of a Secret, or -1.
func firstToLogSecrets(rules []cluster.AuditRule) int {
	// open are the verbs for which no rule has decided yet.
	open := []string{"get", "list", "create", "update", "patch"}
	for i, r := range rules {
		some, all := matchesSecrets(r)
		matches := func(verb string) bool { return len(r.Verbs) == 0 || slices.Contains(r.Verbs, verb) }
		logsBody := func(verb string) bool {
			sendsBody := verb != "get" && verb != "list"
			return matches(verb) && (r.Level == "RequestResponse" || r.Level == "Request" && sendsBody)
		}
		if some && slices.ContainsFunc(open, logsBody) {
			return i
		}
		if all {
			open = slices.DeleteFunc(open, matches)
		}
	}
	return -1
}

// matchesSecrets reports whether a rule, its verbs aside, matches some requests for Secrets, and whether all.
// Source: pkg/audit/policy/checker.go in k8s.io/apiserver.
func matchesSecrets(r cluster.AuditRule) (some, all bool) {
	if len(r.NonResourceURLs) > 0 {
		return false, false
	}
	some, all = len(r.Resources) == 0, len(r.Resources) == 0
	for _, group := range r.Resources {
		isCore := group.Group == "" || group.Group == "*"
		if isCore && (len(group.Resources) == 0 || slices.ContainsFunc(group.Resources, namesSecrets)) {
			some, all = true, all || len(group.ResourceNames) == 0
		}
	}
	return some, all && len(r.Users)+len(r.UserGroups)+len(r.Namespaces) == 0
}

func namesSecrets(resource string) bool {
	return resource == "secrets" || resource == "secrets/*" || resource == "*"
}
