package download_test

import (
	"testing"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/pkg/compile/internal/download"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
)

func TestAdd(t *testing.T) {
	const (
		list    = "/etc/parbake/downloads"
		node    = "flannel: {mode: docker}\nnodes: [{name: a, roles: [etcd, worker], ip: 192.0.2.11}]\n"
		release = "github.com/flannel-io/flannel/releases/download/v0.28.9/flanneld-arm64"
	)
	withFlanneld := func(p *plan.Plan) {
		p.Download(catalog.FlanneldDownload(catalog.Release(0, 28, 9), "arm64"))
		download.Add(p)
	}
	plantest.Run(t, withFlanneld, map[string]plantest.Case{
		"from the publisher": {
			Cluster: node + "os: fcos",
			Has:     map[string]string{list: "https://" + release + " unpinned /usr/local/bin/flanneld\n"},
		},
		"from a mirror": {
			Cluster: node + "os: flatcar\nartifacts: {mirror: 'http://mirror.example/a/'}",
			Has:     map[string]string{list: "http://mirror.example/a/" + release},
			Lacks:   map[string]string{list: "https://"},
		},
	})
	plantest.Run(t, download.Add, map[string]plantest.Case{
		"nothing is declared": {Cluster: node + "os: fcos", Lacks: map[string]string{list: ""}},
	})
}
