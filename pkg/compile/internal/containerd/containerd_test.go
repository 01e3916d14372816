package containerd_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/containerd"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

func TestLogins(t *testing.T) {
	const (
		node       = "os: flatcar\nnodes: [{name: cp, roles: [control-plane], ip: 192.0.2.11}]\n"
		registries = node + "artifacts:\n  registries:"
		hub        = containerd.HostsDir + "/docker.io/hosts.toml"
		quay       = containerd.HostsDir + "/quay.io/hosts.toml"
	)
	plantest.Run(t, containerd.Add, map[string]plantest.Case{
		"a password keeps every character": {
			Cluster: registries + `
    quay.io: {username: me, password: ' p"w\ é '}`,
			Has:     map[string]string{containerd.ConfigPath: `password = " p\"w\\ é "`},
			Private: []string{containerd.ConfigPath},
		},
		"one login for two registries": {
			Cluster: registries + `
    docker.io: {mirror: 'https://m.example/v2/hub', username: me, password: secret}
    quay.io: {mirror: 'https://m.example/v2/quay', username: me, password: secret}`,
			Lacks:   map[string]string{hub: "Authorization", quay: "Authorization"},
			Private: []string{containerd.ConfigPath},
		},
		"two logins for one host": {
			Cluster: registries + `
    docker.io: {mirror: 'https://m.example/v2/hub', username: me, password: secret}
    quay.io: {mirror: 'https://m.example/v2/quay', username: you, password: secret}`,
			Has: map[string]string{
				hub:                   "/v2/hub\".header]\nAuthorization = \"Basic bWU6c2VjcmV0\"",
				containerd.ConfigPath: `username = "you"`,
			},
			Lacks:   map[string]string{quay: "Authorization"},
			Private: []string{containerd.ConfigPath, hub},
		},
	})
}
