package verify

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/docker"
)

// checkSysctls refuses a snippet that turns off what the overlay needs.
func (c *checker) checkSysctls() {
	needed := c.Node.NeededSysctls()
	for _, file := range append(c.textsIn("/etc/sysctl.d/"), "/etc/sysctl.conf") {
		for line := range strings.Lines(c.texts[file]) {
			key, value, _ := strings.Cut(line, "=")
			key = strings.ReplaceAll(strings.TrimPrefix(strings.TrimSpace(key), "-"), "/", ".")
			if want, ok := needed[key]; ok && strings.TrimSpace(value) != want {
				c.errorf(c.origin(file), "contents", "%s sets %s to %q, and containers cannot reach other nodes unless it is %s; remove the line", file, key, strings.TrimSpace(value), want)
			}
		}
	}
}

// checkNetworkFiles refuses a networkd file that would take the overlay's links before parbake's own excludes them.
func (c *checker) checkNetworkFiles() {
	for _, file := range c.textsIn("/etc/systemd/network/") {
		if path.Ext(file) != ".network" {
			continue
		}
		if c.origin(file) == nil {
			return // parbake's first file is the exclusion, and the first match wins
		}
		patterns, narrowed := []string{}, false
		for _, o := range c.options(file) {
			if o.Section == "Match" && o.Name == "Name" {
				patterns = append(patterns, strings.Fields(o.Value)...)
			} else if o.Section == "Match" || o.Name == "Unmanaged" {
				narrowed = true
			}
		}
		for _, link := range []string{"flannel.1", "cni0", "docker0", "veth0"} {
			i := slices.IndexFunc(patterns, func(pattern string) bool { matches, _ := path.Match(pattern, link); return matches })
			if i >= 0 && !narrowed && c.flannel {
				c.errorf(c.origin(file), "path", "the match %s also selects %s, and this file sorts before parbake's exclusions; narrow the match, or start the file's name with 10-", patterns[i], link)
				break
			}
		}
	}
}

const daemonConfig = "/etc/docker/daemon.json"

func (c *checker) checkDocker(options []option) {
	var command option
	for _, o := range options {
		if o.Name == "ExecStart" {
			command = o
		} else if o.Name == "Environment" && c.origin(o.file) != nil && (strings.Contains(o.Value, "--bip") || strings.Contains(o.Value, "--mtu")) {
			c.errorf(c.origin(o.file), "contents", "Docker's --bip and --mtu come from the flannel lease at each start; remove them here")
		}
	}
	if command.UnitOption != nil && !strings.Contains(command.Value, "${FLANNEL_SUBNET}") {
		c.errorf(c.origin(command.file), "contents", "this ExecStart drops the flannel subnet, so containers would get 172.17.0.0/16; "+
			"keep --bip=${FLANNEL_SUBNET} --mtu=${FLANNEL_MTU} --ip-masq=false in it, or put options in %s", daemonConfig)
	}

	text := c.texts[daemonConfig]
	if strings.TrimSpace(text) == "" {
		return
	}
	origin := c.origin(daemonConfig)
	var keys map[string]any
	if err := json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &keys); err != nil {
		c.errorf(origin, "contents", "%s is not a JSON object (%v), and dockerd would not start; correct it", daemonConfig, err)
	}
	for key, value := range keys {
		switch {
		case slices.Contains(c.OS.DockerdOptions, key):
			c.errorf(origin, "contents", "the key %q is also a flag of %s's docker.service, and dockerd would not start; remove it", key, c.OS.Title)
		case slices.Contains(docker.DaemonKeys(c.Plan), key):
			c.errorf(origin, "contents", "the key %q is also passed as a flag by flannel-options.conf, and dockerd would not start; remove it", key)
		case key == "bridge" || key == "fixed-cidr":
			c.errorf(origin, "contents", "the key %q conflicts with the bridge address that flannel supplies; remove it", key)
		case key == "live-restore" && value == true:
			c.warnf(origin, "contents", "with live-restore, running containers keep Docker on its old subnet when the flannel lease changes; remove it")
		}
	}
}
