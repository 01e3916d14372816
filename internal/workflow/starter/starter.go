// Package starter makes a first cluster file out of a profile.
package starter

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/parbake/parbake/profiles"
)

// Names lists the profiles.
func Names() []string {
	names, _ := fs.Glob(profiles.Files, "*.yaml") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}

func read(name string) (string, bool) {
	data, err := profiles.Files.ReadFile(strings.ToLower(name) + ".yaml")
	return string(data), err == nil
}

// Table gives a line to each profile, with its summary.
func Table() string {
	var lines []string
	for _, name := range Names() {
		text, _ := read(name)
		comment, _, _ := strings.Cut(strings.TrimPrefix(text, "# "), "\n")
		summary, _, _ := strings.Cut(comment, ":")
		lines = append(lines, fmt.Sprintf("  %-16s %s", name, strings.TrimSuffix(summary, ".")))
	}
	return strings.Join(lines, "\n")
}

// Text returns a profile that points editors at SchemaFile, and holds the SSH key unless that is empty.
func Text(profile, sshKey string) (text string, ok bool) {
	text, ok = read(profile)
	if sshKey != "" {
		// YAML reads Go's quoting, and a key's comment may hold any character.
		text = strings.Replace(text, "\nsshKeys: []", "\nsshKeys:\n  - "+strconv.Quote(sshKey), 1)
	}
	return "# yaml-language-server: $schema=" + SchemaFile + "\n" + text, ok
}
