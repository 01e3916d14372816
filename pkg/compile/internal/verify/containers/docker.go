package containers

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/docker"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

const daemonConfig = "/etc/docker/daemon.json"

// checkDockerUnit refuses a drop-in that takes Docker off the flannel lease.
func checkDockerUnit(c *merged.Config) {
	var command, commandFile string
	for _, file := range c.TextsUnder(entry.UnitDir + "docker.service") {
		options, _ := file.Options() // the checks of units report the error
		for _, o := range options {
			if o.Name == "ExecStart" {
				command, commandFile = o.Value, file.Path
			}
			if o.Name == "Environment" && setsBridge(o.Value) && c.FromSnippet(file.Path) {
				c.Report(rule.DockerBridge, c.At("contents", file.Path),
					"Docker's --bip and --mtu come from the flannel lease at each start; remove them here")
			}
		}
	}
	if commandFile != "" && !strings.Contains(command, "${FLANNEL_SUBNET}") {
		c.Report(rule.DockerBridge, c.At("contents", commandFile),
			"this ExecStart drops the flannel subnet, so containers would get 172.17.0.0/16; "+
				"keep --bip=${FLANNEL_SUBNET} --mtu=${FLANNEL_MTU} --ip-masq=false in it, or put options in %s",
			daemonConfig)
	}
}

func setsBridge(flags string) bool {
	return strings.Contains(flags, "--bip") || strings.Contains(flags, "--mtu")
}

// checkDaemonConfig finds the keys of daemon.json with which dockerd would not start, or would leave the lease.
func checkDaemonConfig(c *merged.Config) {
	text, _ := c.Text(daemonConfig)
	if strings.TrimSpace(text) == "" {
		return
	}
	refuse := func(format string, args ...any) {
		c.Report(rule.DockerConfig, c.At("contents", daemonConfig), format, args...)
	}

	var keys map[string]any
	if err := json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &keys); err != nil {
		refuse("%s is not a JSON object (%v), and dockerd would not start; correct it", daemonConfig, err)
	}
	for key, value := range keys {
		switch {
		case slices.Contains(c.OS.DockerdOptions, key):
			refuse("the key %q is also a flag of %s's docker.service, and dockerd would not start; remove it",
				key, c.OS.Title)
		case slices.Contains(docker.DaemonKeys(c.Plan), key):
			refuse("the key %q is also passed as a flag by flannel-options.conf, "+
				"and dockerd would not start; remove it", key)
		case key == "bridge" || key == "fixed-cidr":
			refuse("the key %q conflicts with the bridge address that flannel supplies; remove it", key)
		case key == "live-restore" && value == true:
			c.Report(rule.DockerLiveRestore, c.At("contents", daemonConfig),
				"with live-restore, running containers keep Docker on its old subnet "+
					"when the flannel lease changes; remove it")
		}
	}
}
