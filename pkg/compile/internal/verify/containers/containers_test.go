package containers_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

func TestRefusesWhatBreaksDocker(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"mtu in daemon.json": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.File("/etc/docker/daemon.json", `contents: ▸{inline: '{"mtu": 1400}'}`),
			Want:    `"mtu" is also passed as a flag`,
		},
		"vendor's flag": {
			Cluster: verifytest.FCOSDocker,
			Snippet: verifytest.File("/etc/docker/daemon.json", `contents: ▸{inline: '{"init-path": "/x"}'}`),
			Want:    "flag of Fedora CoreOS's docker.service",
		},
		"daemon.json syntax": {
			Cluster: verifytest.FCOSDocker,
			Snippet: verifytest.File("/etc/docker/daemon.json", `contents: ▸{inline: '{"debug": true,}'}`),
			Want:    "not a JSON object",
		},
		"drop-in drops --bip": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.DropIn("docker.service", `[Service]\nExecStart=\nExecStart=/usr/bin/dockerd`),
			Want:    "172.17.0.0/16",
		},
		"second --bip": {
			Cluster: verifytest.FlatcarDocker,
			Snippet: verifytest.DropIn("docker.service", `[Service]\nEnvironment=DOCKER_OPTS=--bip=10.9.0.1/24`),
			Want:    "come from the flannel lease",
		},
	})
}
