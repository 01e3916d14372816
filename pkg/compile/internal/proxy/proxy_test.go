package proxy_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
	"github.com/parbake/parbake/pkg/compile/internal/proxy"
)

func TestAdd(t *testing.T) {
	const nodes = `os: flatcar
nodes:
  - {name: cp, roles: [control-plane], ip: 192.0.2.11}
  - {name: a, ip: 192.0.2.12, accessIP: 203.0.113.12}
  - {name: b, ip: 198.51.100.200/25, link: {interface: eno1}}
`
	const updateEngine = "/etc/systemd/system/update-engine.service.d/parbake-proxy.conf"
	plantest.Run(t, proxy.Add, map[string]plantest.Case{
		"the cluster is exempt without being listed": {
			Cluster: nodes + "host: {proxy: {https: 'http://proxy.example:3128', noProxy: [localhost, .corp.example]}}",
			Has: map[string]string{proxy.EnvFile: `NO_PROXY="localhost,127.0.0.1,::1,10.233.64.0/18,10.233.0.0/18,.svc,.cluster.local,` +
				`control-plane.test.internal,192.0.2.0/24,198.51.100.128/25,203.0.113.0/24,.corp.example"`},
			Lacks: map[string]string{proxy.EnvFile: "http_proxy", "/etc/systemd/system/docker.service.d/parbake-proxy.conf": ""},
		},
		"a password stays text, and private": {
			Cluster: nodes + "host: {proxy: {http: 'http://me:$(id)%22@proxy.example'}}",
			Has:     map[string]string{proxy.EnvFile: `http_proxy="http://me:\$(id)%22@proxy.example"`},
			Private: []string{proxy.EnvFile},
		},
		"a value from outside the file is private": {
			Cluster: nodes + "host: {proxy: {http: {env: PROXY}}}",
			Private: []string{proxy.EnvFile},
		},
		"updates use it": {
			Cluster: nodes + "host: {proxy: {https: 'http://proxy.example:3128'}}",
			Has:     map[string]string{updateEngine: "EnvironmentFile=" + proxy.EnvFile},
		},
		"skipped updates do not": {
			Cluster: nodes + "skip: [updates]\nhost: {proxy: {https: 'http://proxy.example:3128'}}",
			Lacks:   map[string]string{updateEngine: ""},
		},
		"no proxy": {Cluster: nodes, Lacks: map[string]string{proxy.EnvFile: ""}},
	})
}
