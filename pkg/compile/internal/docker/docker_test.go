package docker_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/docker"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

const dockerHost = "os: fcos\nflannel: {mode: docker}\nnodes: [{name: a, roles: [etcd, worker], ip: 192.0.2.11}]\n"

func TestAdd(t *testing.T) {
	const (
		options = "/etc/systemd/system/docker.service.d/flannel-options.conf"
		logins  = "/root/.docker/config.json"
	)
	plantest.Run(t, docker.Add, map[string]plantest.Case{
		"a mirror's password is not for Docker Hub": {
			Cluster: dockerHost + `
artifacts:
  registries:
    docker.io: {mirror: 'https://mirror.example:5000/a%20b', username: me, password: secret}`,
			Has: map[string]string{
				options: `"--registry-mirror=https://mirror.example:5000/a%%20b"`,
				logins:  `"mirror.example:5000": {"auth": "bWU6c2VjcmV0"}`,
			},
			Lacks:   map[string]string{logins: "docker.io", options: "insecure"},
			Private: []string{logins},
		},
		"Docker Hub's password is": {
			Cluster: dockerHost + "artifacts: {registries: {docker.io: {username: me, password: secret}}}",
			Has:     map[string]string{logins: `"https://index.docker.io/v1/"`},
			Private: []string{logins},
		},
		"off under Kubernetes": {
			Cluster: "os: flatcar\nnodes: [{name: cp, roles: [control-plane], ip: 192.0.2.11}]",
			Has: map[string]string{
				"/etc/systemd/system/docker.service": "",
				"/etc/systemd/system/docker.socket":  "",
			},
			Lacks: map[string]string{options: ""},
		},
	})
}
