// Package triage decides what to tell the user about a variable that the
// cluster file has no use for.
package triage

import (
	"regexp"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

// Outcome is what became of a variable. The gravest is the lowest.
type Outcome int

// The outcomes.
const (
	Unsupported Outcome = iota
	Carried
	NotNeeded
)

// Verdict is an outcome with its reason, or with what to do instead.
type Verdict struct {
	Outcome Outcome
	Note    string
}

// IsDefault is the note on a value that the user did not change.
const IsDefault = "Kubespray's default"

// Sorter judges variables, and remembers which rules fit each name.
type Sorter struct{ fitting map[string][]rule }

// NewSorter returns a Sorter.
func NewSorter() *Sorter { return &Sorter{map[string][]rule{}} }

// Sort judges a variable by its name and its unevaluated value. read gives the
// text of another variable on the same host, with booleans as true and false.
func (s *Sorter) Sort(name string, value any, read func(name string) string) Verdict {
	if vars.IsDefault(name, value) {
		return Verdict{NotNeeded, IsDefault}
	}
	if vars.WasDefault(name, value) {
		return Verdict{NotNeeded, "an earlier Kubespray's default"}
	}
	if _, done := s.fitting[name]; !done {
		misses := func(r rule) bool { return !r.names.MatchString(name) }
		s.fitting[name] = slices.DeleteFunc(slices.Clone(rules()), misses)
	}
	advice := ""
	for _, r := range s.fitting[name] {
		switch {
		case r.onlyIf != nil && !r.onlyIf(read):
			return Verdict{NotNeeded, "for a feature that is not in use"}
		case advice != "":
		case r.Outcome == NotNeeded:
			return r.Verdict
		default:
			advice = r.Note
		}
	}
	_, known := vars.Default(name)
	if !known && isOffOrEmpty(name, value) {
		return Verdict{NotNeeded, "turned off or empty"}
	}
	switch {
	case advice != "":
	case known:
		advice = "parbake has no such setting; add what you need with butane or kubernetes.manifests"
	case vars.IsSecret(name):
		return Verdict{NotNeeded, "a password or token, which import never writes"}
	default:
		advice = "not a variable that import knows; " +
			"if your own playbooks use it, do their work with butane or kubernetes.manifests"
	}
	return Verdict{Unsupported, advice}
}

var isSwitch = regexp.MustCompile(`(^|_)(enabled?|deploy|auth|upgrade)(_|$)|^(peer_with|dynamic)_`)

func isOffOrEmpty(name string, value any) bool {
	if on, isBool := python.Bool(value); isBool {
		return !on && isSwitch.MatchString(name)
	}
	return !python.Truthy(value)
}

// rule says what holds for the variables whose names match.
type rule struct {
	Verdict
	names  *regexp.Regexp
	onlyIf func(read func(string) string) bool // nil: always in use
}

// pattern joins alternatives that are separated by white space, in which * stands for anything.
func pattern(names string) *regexp.Regexp {
	alternatives := strings.Join(strings.Fields(names), "|")
	return regexp.MustCompile("^(" + strings.ReplaceAll(alternatives, "*", ".*") + ")$")
}

func notNeeded(why, names string) rule {
	return rule{Verdict: Verdict{NotNeeded, why}, names: pattern(names)}
}

func unsupported(advice, names string) rule {
	return rule{Verdict: Verdict{Unsupported, advice}, names: pattern(names)}
}

// when limits a rule to inventories in which a variable has one of the values.
func (r rule) when(variable string, values ...string) rule {
	r.onlyIf = func(read func(string) string) bool { return slices.Contains(values, read(variable)) }
	return r
}

func (r rule) whenOn(variable string) rule { return r.when(variable, "true") }

func addon(names, enabledBy string) rule {
	const advice = "parbake installs no add-ons; " +
		"list their manifests in kubernetes.manifests, or install them with Helm afterwards"
	return unsupported(advice, names+" "+enabledBy).whenOn(enabledBy)
}

func plugin(names string, plugins ...string) rule {
	const advice = "it configures a network plugin that parbake does not install; set it in that plugin's manifests"
	return unsupported(advice, names).when("kube_network_plugin", plugins...)
}
