// Package download has a node fetch and verify its programs, once its link, proxy and authorities are in place.
// Ignition cannot do that: it runs before the network that it configures exists.
package download

import (
	"cmp"
	"embed"
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/needs"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.service *.sh
var files embed.FS

var sources = plan.Embedded(files)

// Add adds parbake-download.service to a node that needs any program.
func Add(p *plan.Plan) {
	var list strings.Builder
	for _, a := range needs.For(p.Cluster, p.Node) {
		list.WriteString(line(p, a) + "\n")
	}
	if list.Len() == 0 {
		return
	}
	p.File("/etc/parbake/downloads", list.String()).
		Because("What the node downloads: each line has a URL, its SHA-256 from the lock, where it goes, and what to take from an archive.",
			"artifacts.mirror", "arch", "roles", "etcd.version", "flannel.version", "kubernetes.version", "flannel.runAs")
	const why = "Downloads and verifies the node's programs, and retries until it has them all."
	sources.Script(p, "parbake-download").Because(why)
	sources.Unit(p, "parbake-download.service").Enable().Because(why)
}

func line(p *plan.Plan, a needs.Artifact) string {
	url := a.URL
	if mirror := p.Cluster.Artifacts.Mirror; mirror != "" {
		url = strings.TrimRight(mirror, "/") + "/" + a.Path
	}
	target := p.OS.BinDir + "/" + a.Name
	switch {
	case a.CNI:
		target = "/opt/cni/bin/"
	case len(a.Members) > 0:
		target = p.OS.BinDir + "/ " + strings.Join(a.Members, " ")
	}
	return url + " " + cmp.Or(p.Cluster.Lock.Digests[a.Path], "unpinned") + " " + target
}
