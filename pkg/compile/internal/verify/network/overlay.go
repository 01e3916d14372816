package network

import (
	"path"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// checkSysctls refuses a snippet that turns off what the overlay needs.
func checkSysctls(c *merged.Config) {
	needed := c.Node.NeededSysctls()
	for _, file := range c.TextsUnder("/etc/sysctl.d/") {
		checkSysctlFile(c, file.Path, file.Contents, needed)
	}
	const oldPath = "/etc/sysctl.conf"
	contents, _ := c.Text(oldPath)
	checkSysctlFile(c, oldPath, contents, needed)
}

func checkSysctlFile(c *merged.Config, path, contents string, needed map[string]string) {
	for line := range strings.Lines(contents) {
		key, value, _ := strings.Cut(line, "=")
		// A leading minus only hides a failure.
		key = strings.TrimPrefix(strings.TrimSpace(key), "-")
		key = strings.ReplaceAll(key, "/", ".")
		value = strings.TrimSpace(value)
		if want, ok := needed[key]; ok && value != want {
			c.Report(rule.SysctlBreaksOverlay, c.At("contents", path),
				"%s sets %s to %q, and containers cannot reach other nodes unless it is %s; remove the line",
				path, key, value, want)
		}
	}
}

// checkNetworkFiles refuses a networkd file that would take the overlay's links before parbake's own excludes them.
func checkNetworkFiles(c *merged.Config) {
	for _, file := range c.TextsUnder("/etc/systemd/network/") {
		if path.Ext(file.Path) != ".network" {
			continue
		}
		if !c.FromSnippet(file.Path) {
			return // parbake's first file is the exclusion, and the first match wins
		}
		options, err := file.Options()
		if err != nil {
			c.Report(rule.NetworkFileSyntax, c.At("contents", file.Path), "systemd cannot read %s: %v", file.Path, err)
		}
		if pattern, link := takenOverlayLink(options); link != "" && c.Node.RunsFlannel() {
			c.Report(rule.NetworkTakesOverlay, c.At("path", file.Path),
				"the match %s also selects %s, and this file sorts before parbake's exclusions; "+
					"narrow the match, or start the file's name with 10-", pattern, link)
		}
	}
}

// takenOverlayLink returns a link of the overlay that a .network file would configure, and the pattern that selects it.
func takenOverlayLink(options []*unit.UnitOption) (pattern, link string) {
	var patterns []string
	for _, o := range options {
		if o.Section == "Match" && o.Name == "Name" {
			patterns = append(patterns, strings.Fields(o.Value)...)
		} else if o.Section == "Match" || o.Name == "Unmanaged" {
			return "", ""
		}
	}
	for _, link := range []string{"flannel.1", "cni0", "docker0", "veth0"} {
		for _, pattern := range patterns {
			if matches, _ := path.Match(pattern, link); matches {
				return pattern, link
			}
		}
	}
	return "", ""
}
