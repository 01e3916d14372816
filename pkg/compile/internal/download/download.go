// Package download has a node fetch and verify its programs, once its link, proxy and authorities are in place.
// Ignition cannot do that: it runs before the network that it configures exists.
package download

import (
	"cmp"
	"embed"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.service *.sh
var files embed.FS

var sources = plan.Embedded(files)

// Add adds parbake-download.service for all that the concerns have declared, so it comes after them.
func Add(p *plan.Plan) {
	if len(p.Downloads) == 0 {
		return
	}
	var list strings.Builder
	settings := []string{"artifacts.mirror", "arch", "roles"}
	effect := plan.Live
	for _, d := range p.Downloads {
		list.WriteString(line(p, d.Download) + "\n")
		effect = record.Harsher(effect, d.Effect)
		for _, setting := range d.Settings {
			if !slices.Contains(settings, setting) {
				settings = append(settings, setting)
			}
		}
	}
	p.File("/etc/parbake/downloads", list.String()).
		Because("What the node downloads: each line has a URL, its SHA-256 from the lock, "+
			"where it goes, and what to take from an archive.", settings...).
		OnChange(effect)

	const why = "Downloads and verifies the node's programs, and retries until it has them all."
	sources.Script(p, "parbake-download").Because(why).OnChange(plan.Live)
	sources.Unit(p, "parbake-download.service").Enable().Because(why).OnChange(plan.Live)
}

func line(p *plan.Plan, d catalog.Download) string {
	url := d.URL
	if mirror := p.Cluster.Artifacts.Mirror; mirror != "" {
		url = strings.TrimRight(mirror, "/") + "/" + d.Path
	}
	target := p.OS.BinDir + "/" + d.Name
	switch {
	case d.CNI:
		target = plan.CNIDir + "/"
	case len(d.Members) > 0:
		target = p.OS.BinDir + "/ " + strings.Join(d.Members, " ")
	}
	return url + " " + cmp.Or(p.Cluster.Lock.Digests[d.Path], "unpinned") + " " + target
}
