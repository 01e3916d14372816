package network

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

const (
	sysctlDir  = "/etc/sysctl.d/"
	ownSysctls = sysctlDir + "90-parbake.conf"
	// oldSysctls is read through a link that sorts late.
	oldSysctls = "/etc/sysctl.conf"
)

// A sysctl is one line of a file in sysctl.d.
type sysctl struct {
	key, value string
	file       *entry.Text
	line       int
}

func checkSysctls(c *merged.Config) {
	checkSysctlSettings(c)
	if len(c.Snippets) == 0 || len(filesUnder(c, "/etc/sysctl.")) == 0 {
		return
	}
	all := sysctlsOf(c)
	last := map[string]sysctl{}
	for _, s := range all {
		last[s.key] = s
	}
	needed := c.Node.NeededSysctls()
	if hasIPv6Overlay(c) {
		needed[ipv6OffForNewLinks] = "0"
	}
	// Guides set several keys to the one end of turning IPv6 off.
	var toldOfIPv6 bool
	for _, s := range all {
		winner := last[s.key]
		want, isNeeded := needed[s.key]
		switch {
		case !c.FromSnippet(s.file.Path):
		case winner.file.Path == ownSysctls && s.file.Path != ownSysctls && winner.value != s.value:
			reportOverridden(c, s, winner, isNeeded)
		case s != winner || !isNeeded || isOn(s.value) == isOn(want) || !runsContainers(c):
		case strings.HasSuffix(s.key, ".disable_ipv6"):
			if !toldOfIPv6 {
				c.Report(rule.IPv6Disabled.WarningIf(!hasIPv6Overlay(c) || c.MergesAtBoot()), c.AtLine(s.file, s.line),
					"%s = %s turns IPv6 off for each new link, %s", s.key, s.value, podsLoseIPv6)
			}
			toldOfIPv6 = true
		// Before parbake's file, another name for ip_forward may lose to it.
		case s.file.Path >= ownSysctls || s.file.Path == oldSysctls:
			c.Report(rule.SysctlBreaksOverlay, c.AtLine(s.file, s.line),
				"%s sets %s to %s, and containers are cut off unless it is %s; remove the line",
				s.file.Path, s.key, s.value, want)
		}
	}
}

func reportOverridden(c *merged.Config, s, winner sysctl, isNeeded bool) {
	remedy := "set it in host.sysctls, or start the file's name with 99-"
	if isNeeded {
		remedy = "remove the line, since containers need that value"
	}
	c.Report(rule.SysctlTooEarly, c.AtLine(s.file, s.line),
		"%s = %s has no effect, since %s is read later and sets it to %s; %s",
		s.key, s.value, ownSysctls, winner.value, remedy)
}

const ipv6OffForNewLinks = "net.ipv6.conf.default.disable_ipv6"

// checkSysctlSettings adds the one key of host.sysctls that breaks the overlay, and that the loader lets through.
func checkSysctlSettings(c *merged.Config) {
	for key, value := range c.Node.Host.Sysctls {
		if value != nil && isOn(*value) && sysctlName(key) == ipv6OffForNewLinks && hasIPv6Overlay(c) {
			c.Report(rule.IPv6Disabled, c.AtSetting("host.sysctls."+key),
				"%s = %s turns IPv6 off for each new link, %s", key, *value, podsLoseIPv6)
		}
	}
}

// sysctlsOf returns the node's sysctls in the order in which systemd-sysctl reads them. The last of a key counts.
func sysctlsOf(c *merged.Config) (all []sysctl) {
	files := slices.DeleteFunc(slices.Clone(c.TextsUnder(sysctlDir)), func(t *entry.Text) bool {
		return path.Ext(t.Path) != ".conf"
	})
	if old := c.TextAt(oldSysctls); old != nil {
		files = append(files, old)
	}
	for _, file := range files {
		for _, s := range readSysctls(file) {
			s.file = file
			all = append(all, s)
		}
	}
	return all
}

var readSysctls = entry.Reader(func(contents string) (sysctls []sysctl) {
	for i, line := range strings.Split(contents, "\n") {
		key, value, isSetting := strings.Cut(strings.TrimSpace(line), "=")
		if isSetting && !strings.HasPrefix(key, "#") && !strings.HasPrefix(key, ";") {
			sysctls = append(sysctls, sysctl{key: sysctlName(key), value: strings.TrimSpace(value), line: i + 1})
		}
	}
	return sysctls
})

// sysctlName drops a leading minus, which only hides a failure.
func sysctlName(key string) string {
	return strings.ReplaceAll(strings.TrimPrefix(strings.TrimSpace(key), "-"), "/", ".")
}

// isOn reads a switch as the kernel does, which stops after the first number.
func isOn(value string) bool {
	number, _, _ := strings.Cut(value, " ")
	return number != "0"
}
