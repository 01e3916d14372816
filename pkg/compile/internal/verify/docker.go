package verify

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/docker"
)

const daemonConfig = "/etc/docker/daemon.json"

// checkDockerUnit refuses a drop-in that takes Docker off the flannel lease.
func (c *checker) checkDockerUnit(files []unitFile) {
	var command, commandFile string
	for _, file := range files {
		for _, o := range file.options {
			if o.Name == "ExecStart" {
				command, commandFile = o.Value, file.path
			}
			if o.Name == "Environment" && setsBridge(o.Value) && c.origin(file.path) != nil {
				c.errorf(c.origin(file.path), "contents",
					"Docker's --bip and --mtu come from the flannel lease at each start; remove them here")
			}
		}
	}
	if commandFile != "" && !strings.Contains(command, "${FLANNEL_SUBNET}") {
		c.errorf(c.origin(commandFile), "contents",
			"this ExecStart drops the flannel subnet, so containers would get 172.17.0.0/16; "+
				"keep --bip=${FLANNEL_SUBNET} --mtu=${FLANNEL_MTU} --ip-masq=false in it, or put options in %s",
			daemonConfig)
	}
}

func setsBridge(flags string) bool {
	return strings.Contains(flags, "--bip") || strings.Contains(flags, "--mtu")
}

// checkDaemonConfig finds the keys of daemon.json with which dockerd would not start, or would leave the lease.
func (c *checker) checkDaemonConfig() {
	text, _ := c.text(daemonConfig)
	if strings.TrimSpace(text) == "" {
		return
	}
	origin := c.origin(daemonConfig)
	refuse := func(format string, args ...any) { c.errorf(origin, "contents", format, args...) }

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
			c.warnf(origin, "contents", "with live-restore, running containers keep Docker on its old subnet "+
				"when the flannel lease changes; remove it")
		}
	}
}
