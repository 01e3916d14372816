package proxy_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
	"github.com/parbake/parbake/pkg/compile/internal/proxy"
)

func TestFurtherLinks(t *testing.T) {
	plantest.Run(t, proxy.Add, map[string]plantest.Case{
		"only the node's own are exempt, since it cannot reach another's": {
			Cluster: `os: flatcar
host: {proxy: {https: 'http://proxy.example:3128'}}
nodes:
  - {name: own, links: {san: {interface: eno2, ip: 203.0.113.31/25}}}
  - {name: cp, roles: [control-plane], ip: 192.0.2.11, links: {admin: {interface: eno2, ip: 198.51.100.11/24}}}`,
			Has:   map[string]string{proxy.EnvFile: ",192.0.2.0/24,203.0.113.0/25"},
			Lacks: map[string]string{proxy.EnvFile: "198.51.100."},
		},
	})
}
