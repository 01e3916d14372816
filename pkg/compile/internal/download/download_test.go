package download_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/download"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

func TestAdd(t *testing.T) {
	const (
		list = "/etc/parbake/downloads"
		node = "flannel: {mode: docker, version: 0.28.9}\nnodes: [{name: a, roles: [etcd, worker], ip: 192.0.2.11}]\n"
	)
	plantest.Run(t, download.Add, map[string]plantest.Case{
		"from the publisher": {
			Cluster: node + "os: fcos\narch: arm64",
			Has:     map[string]string{list: "\nhttps://github.com/flannel-io/flannel/releases/download/v0.28.9/flanneld-arm64 unpinned /usr/local/bin/flanneld\n"},
		},
		"from a mirror": {
			Cluster: node + "os: flatcar\nartifacts: {mirror: 'http://mirror.example/a/'}",
			Has:     map[string]string{list: "\nhttp://mirror.example/a/github.com/flannel-io/"},
			Lacks:   map[string]string{list: "https://"},
		},
	})
}
