package network

import (
	"net"
	"path"
	"slices"
	"strings"
)

// A link is what parbake knows of one. A NIC has no kind, and is known by its name or by its MAC address.
type link struct{ name, mac, kind string }

// A match is the [Match] section of a .network file: the patterns of each key. A pattern that excludes starts with "!".
type match map[string][]string

func matchOf(f *ini) match {
	m := match{}
	for _, s := range f.settings {
		if s.section != "Match" {
			continue
		}
		if s.value == "" {
			delete(m, s.key)
		}
		patterns, excludes := strings.CutPrefix(s.value, "!")
		for pattern := range strings.FieldsSeq(patterns) {
			pattern = strings.Trim(pattern, `"'`)
			if excludes {
				pattern = "!" + pattern
			}
			m[s.key] = append(m[s.key], pattern)
		}
	}
	return m
}

// selects reports whether a link certainly meets every condition.
func (m match) selects(l link) bool {
	for key, patterns := range m {
		if !l.meets(key, patterns) {
			return false
		}
	}
	return true
}

// selectsOnly reports whether a match that selects the link can select no other.
func (m match) selectsOnly(l link) bool {
	return slices.Equal(m["Name"], []string{l.name}) || len(m["MACAddress"]) == 1 || len(m["PermanentMACAddress"]) == 1
}

func (l link) meets(key string, patterns []string) bool {
	switch key {
	case "Name":
		if l.name == "" {
			return slices.Equal(patterns, []string{"*"})
		}
		return matches(patterns, l.name)
	case "MACAddress", "PermanentMACAddress":
		return slices.ContainsFunc(patterns, func(text string) bool { return isMAC(text, l.mac) })
	case "Kind":
		return matches(patterns, l.kind)
	case "Type":
		if l.kind == "" || l.kind == "veth" {
			return matches(patterns, "ether")
		}
		return matches(patterns, l.kind)
	}
	return false
}

// matches follows net_condition_test_strv in systemd's src/shared/net-condition.c.
func matches(patterns []string, value string) bool {
	var includes, included bool
	for _, pattern := range patterns {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		fits, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), value)
		fits = fits && value != ""
		if excludes && fits {
			return false
		}
		includes = includes || !excludes
		included = included || fits
	}
	return included || !includes
}

func isMAC(text, mac string) bool {
	parsed, err := net.ParseMAC(text)
	return err == nil && parsed.String() == mac
}
