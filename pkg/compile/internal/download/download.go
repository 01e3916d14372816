// Package download has a node take its programs from a payload, or fetch them once its link, proxy and authorities
// are in place, and verify them. Ignition cannot do that: it runs before the network that it configures exists.
package download

import (
	"cmp"
	"embed"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/downloads"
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
	for _, d := range p.Downloads {
		list.WriteString(line(p, d.Download).String())
		for _, setting := range d.Settings {
			if !slices.Contains(settings, setting) {
				settings = append(settings, setting)
			}
		}
	}
	// The list itself stops nothing. Each program that it changes has an effect of its own.
	p.File(downloads.ListPath, list.String()).
		Because("What the node downloads: each line has a URL, its SHA-256 from the lock, "+
			"where it goes, and what to take from an archive.", settings...).
		OnChange(plan.Live)

	const why = "Downloads and verifies the node's programs, and retries until it has them all."
	sources.Script(p, "parbake-download").Because(why).OnChange(plan.Live)

	const unit = "parbake-download.service"
	after, argument := "network-online.target nss-lookup.target", ""
	if pinsAny(p) {
		// The script then waits for the network itself, and only for what no payload has.
		after, argument = AfterRootHasGrown(p, "nss-lookup.target"), " "+plan.Argument(origin(p))
		AddPayloadReader(p)
	}
	p.Unit(unit, sources.Fill(p, unit, "@AFTER@", after, "@ORIGIN@", argument)).Enable().
		Because(why, "artifacts.mirror").
		OnChange(plan.Live)
}

func pinsAny(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Downloads, func(d *plan.Download) bool { return p.Cluster.Lock.Digests[d.Path] != "" })
}

func origin(p *plan.Plan) string { return downloads.Origin(p.Cluster.Artifacts.Mirror) }

func line(p *plan.Plan, d catalog.Download) downloads.Line {
	l := downloads.Line{
		URL:    origin(p) + d.Path,
		SHA256: cmp.Or(p.Cluster.Lock.Digests[d.Path], downloads.Unpinned),
		Target: p.OS.BinDir + "/" + d.Name,
	}
	switch {
	case d.CNI:
		l.Target = plan.CNIDir + "/"
	case len(d.Members) > 0:
		l.Target, l.Members = p.OS.BinDir+"/", d.Members
	}
	return l
}
