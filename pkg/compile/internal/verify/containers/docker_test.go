package containers_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

const (
	flatcar    = verifytest.FlatcarDocker
	fcos       = verifytest.FCOSDocker
	daemonJSON = "/etc/docker/daemon.json"
)

func TestRefusesWhatStopsDocker(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{
		"a list":                  row(fcos, daemonJSON, `▸[]`, "does not start with {"),
		"a comment":               row(fcos, daemonJSON, "▸// site\n{}", "docker-syntax"),
		"one mirror":              row(fcos, daemonJSON, `▸{"registry-mirrors": "https://m"}`, "takes a list"),
		"a switch in quotes":      row(fcos, daemonJSON, `▸{"debug": "true"}`, "takes true or false"),
		"a flag of Fedora":        row(fcos, daemonJSON, `▸{"init-path": "/x"}`, "as the flag --init-path"),
		"a variable of Flatcar":   row(flatcar, daemonJSON, `▸{"selinux-enabled": false}`, "--selinux-enabled"),
		"a mirror in both places": row(fcos+mirror, daemonJSON, `▸{"registry-mirrors": []}`, "--registry-mirror"),
		"a flag of the user": {
			Cluster: flatcar,
			Snippet: file(daemonJSON, `▸{"log-opts": {}}`) +
				unit("docker.service", "", `Environment="DOCKER_OPTS=-D --log-opt max-file=3"`),
			Want: "as the flag --log-opt",
		},
	})
}

func TestWarnsOfTwoLoginsForDocker(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{"one host": {
		Cluster: "flannel: {mode: docker, runAs: static-pod}\n" + `
nodes: [{name: a, roles: [etcd, worker], ip: 192.0.2.11}]
artifacts:
  registries:
    docker.io: {mirror: 'https://m.example', username: ▸a, password: a}
    m.example: {username: b, password: b}
`,
		Snippet: "storage: {}",
		Want:    "would use that of m.example",
	}})
}

func TestPassesWhatDockerTakes(t *testing.T) {
	verifytest.PassRows(t, map[string]verifytest.Row{
		"an empty file":  row(fcos, daemonJSON, " \n", ""),
		"a newer key":    row(fcos, daemonJSON, `{"firewall-backend": "nftables", "bip6": "fd00::1/64"}`, ""),
		"null":           row(fcos, daemonJSON, `{"dns": null, "live-restore": false}`, ""),
		"its own mirror": row(fcos, daemonJSON, `{"registry-mirrors": ["https://m"], "shutdown-timeout": 5}`, ""),
		"UTF-16": {
			Cluster: fcos,
			Snippet: verifytest.File(daemonJSON, `contents: {source: "data:,%FF%FE%7B%00%7D%00"}`),
		},
		"a flag that the user has taken away": {
			Cluster: flatcar,
			Snippet: file(daemonJSON, `{"selinux-enabled": false}`) +
				unit("docker.service", "", "Environment=DOCKER_SELINUX="),
		},
		"a flag that only starts alike": {
			Cluster: flatcar,
			Snippet: unit("docker.service", "", "Environment=DOCKER_OPTS=--bip6=fd00::1/64"),
		},
	})
}
