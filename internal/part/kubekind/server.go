package kubekind

import (
	"strconv"
	"strings"
)

// A Server is an API server, with the settings that decide what it serves.
type Server struct {
	Minor int
	// RuntimeConfig is the value of the flag --runtime-config.
	RuntimeConfig string
}

// Serves reports whether the server has the kind and it is turned on. Some kinds also need a feature gate.
//
// The most specific setting wins. Source: MergeAPIResourceConfigs in k8s.io/apiserver, pkg/server/resourceconfig.
func (s Server) Serves(k Kind) bool {
	if !k.In(s.Minor) {
		return false
	}
	on := k.Stable()
	for _, key := range []string{"api/all", "api/" + k.stage(), k.APIVersion, k.APIVersion + "/" + k.Resource} {
		for setting := range strings.SplitSeq(s.RuntimeConfig, ",") {
			name, value, _ := strings.Cut(setting, "=")
			if strings.TrimSpace(name) == key {
				enabled, err := strconv.ParseBool(strings.TrimSpace(value))
				on = enabled || err != nil // a key with no value turns the API on
			}
		}
	}
	return on
}

// Kinds returns those that the server serves.
func (s Server) Kinds() (kinds []Kind) {
	for _, k := range table {
		if s.Serves(k) {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

// Replacement finds the version in which the server serves a kind. It prefers the same group, then a stable version.
func (s Server) Replacement(group, name string) (best Kind, found bool) {
	rank := func(k Kind) (points int) {
		if k.Group() == group {
			points += 2
		}
		if k.Stable() {
			points++
		}
		return points
	}
	// The table is sorted, so of two equals the later is the newer.
	for _, k := range table {
		if k.Name == name && s.Serves(k) && (!found || rank(k) >= rank(best)) {
			best, found = k, true
		}
	}
	return best, found
}
