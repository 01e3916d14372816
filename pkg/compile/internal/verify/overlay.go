package verify

import (
	"path"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
)

// checkSysctls refuses a snippet that turns off what the overlay needs.
func (c *checker) checkSysctls() {
	needed := c.Node.NeededSysctls()
	for _, file := range c.textsUnder("/etc/sysctl.d/") {
		c.checkSysctlFile(file.Path, file.Contents, needed)
	}
	const oldPath = "/etc/sysctl.conf"
	contents, _ := c.text(oldPath)
	c.checkSysctlFile(oldPath, contents, needed)
}

func (c *checker) checkSysctlFile(path, contents string, needed map[string]string) {
	for line := range strings.Lines(contents) {
		key, value, _ := strings.Cut(line, "=")
		// A leading minus only hides a failure.
		key = strings.TrimPrefix(strings.TrimSpace(key), "-")
		key = strings.ReplaceAll(key, "/", ".")
		value = strings.TrimSpace(value)
		if want, ok := needed[key]; ok && value != want {
			c.errorf(c.origin(path), "contents",
				"%s sets %s to %q, and containers cannot reach other nodes unless it is %s; remove the line",
				path, key, value, want)
		}
	}
}

// checkNetworkFiles refuses a networkd file that would take the overlay's links before parbake's own excludes them.
func (c *checker) checkNetworkFiles() {
	for _, file := range c.textsUnder("/etc/systemd/network/") {
		if path.Ext(file.Path) != ".network" {
			continue
		}
		if c.origin(file.Path) == nil {
			return // parbake's first file is the exclusion, and the first match wins
		}
		if pattern, link := takenOverlayLink(c.options(file)); link != "" && c.Node.RunsFlannel() {
			c.errorf(c.origin(file.Path), "path",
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
