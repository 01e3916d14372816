package containers

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/containerd"
	"github.com/parbake/parbake/pkg/compile/internal/containerd/config"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

const hostsIgnored = ", so containerd would ignore the whole file; "

func checkHostsFiles(c *merged.Config) {
	for _, hosts := range c.TextsUnder(containerd.HostsDir + "/") {
		if !c.FromSnippet(hosts.Path) || path.Ext(hosts.Path) != ".toml" {
			continue
		}
		file := config.Read(hosts)
		switch {
		case path.Base(hosts.Path) != "hosts.toml" || path.Dir(path.Dir(hosts.Path)) != containerd.HostsDir:
			c.Report(rule.RegistryHosts, c.At("path", hosts.Path),
				"containerd would not read %s; name it like %s/docker.io/hosts.toml", hosts.Path, containerd.HostsDir)
		case file.Fault != nil:
			c.Report(rule.RegistryHosts, c.AtLine(hosts, file.Fault.Line),
				"%s is not TOML (%s)"+hostsIgnored+"correct this line", hosts.Path, describeFault(hosts, file.Fault))
		case strings.HasPrefix(hosts.Contents, config.ByteOrderMark) && !containerd.IsVersion1(c.Plan):
			c.Report(rule.RegistryHosts, c.At("contents", hosts.Path),
				"%s starts with a byte order mark"+hostsIgnored+"save it without one", hosts.Path)
		default:
			checkHostsValues(c, hosts)
		}
	}
}

// These are from remotes/docker/config/hosts.go, in containerd 1.7.24 and 2.4.3.
var (
	hostKinds = map[string]kind{
		"server": text, "capabilities": texts, "skip_verify": boolean, "override_path": boolean,
	}
	capabilities = []string{"pull", "resolve", "push", "referrers"}
)

func checkHostsValues(c *merged.Config, hosts *entry.Text) {
	for _, s := range config.Read(hosts).Settings {
		key := s.Key
		if len(key) > 2 && key[0] == "host" {
			key = key[2:]
		}
		if wanted, known := hostKinds[key[0]]; known && !wanted.fits(s.Value) {
			c.Report(rule.RegistryHosts, c.AtLine(hosts, s.Line),
				"%s takes %s"+hostsIgnored+"correct the value", key[0], wanted)
			continue
		}
		for _, capability := range s.Strings() {
			if key[0] == "capabilities" && !slices.Contains(capabilities, strings.ToLower(capability)) {
				c.Report(rule.RegistryHosts, c.AtLine(hosts, s.Line),
					"%q is not a capability"+hostsIgnored+"a mirror has [\"pull\", \"resolve\"]", capability)
			}
		}
	}
}
