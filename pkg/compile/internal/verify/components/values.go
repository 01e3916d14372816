package components

import (
	"crypto/tls"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
)

// A constraint returns the remedy for a value that the program does not allow, or else nothing.
type constraint func(setting) string

// checkValues holds each setting, or each item of a list or a map, against its constraint.
func (p *program) checkValues(constraints map[string]constraint) {
	for _, name := range slices.Sorted(maps.Keys(constraints)) {
		s, isSet := p.settings[name]
		if !isSet || s.broken {
			continue
		}
		if s.items == nil {
			s.broken = !p.checkValue(s, constraints[name])
		}
		for i, item := range s.items {
			s.items[i].broken = item.broken || !p.checkValue(item, constraints[name])
		}
		p.settings[name] = s
	}
}

func (p *program) checkValue(s setting, allows constraint) (fine bool) {
	if s.text == "" {
		return true
	}
	remedy := allows(s)
	if remedy == "" {
		return true
	}
	name := s.name
	if s.inFlag && s.label != "" {
		name = s.label + " in " + s.name
	}
	p.report(rule.SettingValue, s, "%s does not allow %q for %s, and would exit; %s", p.Name, s.text, name, remedy)
	return false
}

// checkKeys reports the items of a map whose keys are none of the known ones.
func (p *program) checkKeys(name, kind string, known []string) {
	s := p.settings[name]
	for i, item := range s.items {
		if !item.broken && !slices.Contains(known, item.label) {
			p.reportName(rule.SettingValue, item, "%s has no %s %s, and would exit; %s",
				p.Name, kind, item.label, choose(item.label, known))
			s.items[i].broken = true
		}
	}
}

func choose(word string, known []string) string {
	if meant := nearest(word, known); meant != "" {
		return "did you mean " + meant + "?"
	}
	return "use one of " + strings.Join(known, ", ")
}

func oneOf(values ...string) constraint {
	return func(s setting) string {
		if slices.Contains(values, s.text) {
			return ""
		}
		if slices.Contains(values, strings.TrimSpace(s.text)) {
			return "remove the space"
		}
		return choose(s.text, values)
	}
}

func between(least, most int64) constraint {
	return func(s setting) string {
		number := s.number(least)
		return unless(least <= number && number <= most, fmt.Sprintf("use %d to %d", least, most))
	}
}

func atLeast(least int64) constraint {
	return func(s setting) string { return unless(s.number(least) >= least, fmt.Sprintf("use %d or more", least)) }
}

func aQuantity(s setting) string { return unless(isQuantity(s.text), wantQuantity) }

var (
	aTLSVersion = oneOf("VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13")
	aLogFormat  = oneOf("text", "json")
)

// aCipherSuite follows k8s.io/component-base/cli/flag, which takes Go's names, and two that Go had before.
func aCipherSuite(s setting) string {
	names := []string{"TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305"}
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		names = append(names, suite.Name)
	}
	if slices.Contains(names, strings.TrimSpace(s.text)) {
		return oneOf(names...)(s)
	}
	return "use the names of Go's crypto/tls, like TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"
}

func anExternalProvider(s setting) string {
	return unless(s.text == "external",
		"the built-in providers are gone, so write external, and run the provider's cloud controller manager")
}
