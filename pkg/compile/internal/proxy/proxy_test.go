package proxy_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
	"github.com/parbake/parbake/pkg/compile/internal/proxy"
)

func TestAdd(t *testing.T) {
	const nodes = `os: flatcar
nodes:
  - {name: own, ip: 198.51.100.200/25, link: {interface: eno1}}
  - {name: cp, roles: [control-plane], ip: 192.0.2.11}
  - {name: other, ip: 192.0.2.12, accessIP: 203.0.113.12}
`
	const withProxy = "host: {proxy: {https: 'http://proxy.example:3128'}}\n"
	const updateEngine = "/etc/systemd/system/update-engine.service.d/parbake-proxy.conf"
	plantest.Run(t, proxy.Add, map[string]plantest.Case{
		"the cluster is exempt without being listed": {
			Cluster: nodes + "host: {proxy: {https: 'http://proxy.example:3128', noProxy: [localhost, .corp.example]}}",
			Has: map[string]string{proxy.EnvFile: `NO_PROXY="localhost,127.0.0.1,::1,10.233.64.0/18,10.233.0.0/18,` +
				`.svc,.cluster.local,control-plane.test.internal,192.0.2.0/24,198.51.100.128/25,.corp.example"`},
			Lacks: map[string]string{
				proxy.EnvFile: "http_proxy",
				"/etc/systemd/system/docker.service.d/parbake-proxy.conf": "",
			},
		},
		"a mirror in another worker's network is exempt": {
			Cluster: nodes + withProxy + "artifacts: {mirror: 'http://203.0.113.5:8080'}",
			Has:     map[string]string{proxy.EnvFile: ",203.0.113.5,"},
		},
		"so is a registry": {
			Cluster: nodes + withProxy + "artifacts: {registries: {docker.io: {mirror: 'http://203.0.113.6'}}}",
			Has:     map[string]string{proxy.EnvFile: ",203.0.113.6,"},
		},
		"a mirror elsewhere is not": {
			Cluster: nodes + withProxy + "artifacts: {mirror: 'http://198.51.100.5'}",
			Lacks:   map[string]string{proxy.EnvFile: "198.51.100.5"},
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
			Cluster: nodes + withProxy,
			Has:     map[string]string{updateEngine: "EnvironmentFile=" + proxy.EnvFile},
		},
		"skipped updates do not": {
			Cluster: nodes + withProxy + "skip: [updates]",
			Lacks:   map[string]string{updateEngine: ""},
		},
		"no proxy": {Cluster: nodes, Lacks: map[string]string{proxy.EnvFile: ""}},
	})
}
