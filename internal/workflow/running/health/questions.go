package health

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/record"
)

const unitDir = "/etc/systemd/system/"

// probes are the functions of check.sh, each with the unit whose presence in a config calls for it.
var probes = []struct{ name, unit string }{
	{"etcd", "etcd.service"},
	{"control_plane", "parbake-control-plane.service"},
	{"gate", "parbake-api-gate.service"},
	{"kubelet", "kubelet.service"},
	{"flannel", "flannel-wait.service"},
}

// certificateDirs hold the cluster's own certificates. The site's CAs are elsewhere, and may well list an old one.
var certificateDirs = []string{"/etc/kubernetes/ssl", "/etc/ssl/etcd/ssl", "/etc/flannel/certs"}

// questions returns the arguments of check.sh.
func questions(r *record.Record) []string {
	args := []string{"probe:gateway"}
	for _, probe := range probes {
		if _, has := r.Paths[unitDir+probe.unit]; has {
			args = append(args, "probe:"+probe.name)
		}
	}
	for owned := range r.Paths {
		if unit := unitOf(owned); unit != "" {
			args = append(args, "unit:"+unit)
		} else if isCertificate(owned) {
			args = append(args, "certificate:"+owned)
		}
	}
	slices.Sort(args)
	return slices.Compact(args)
}

// unitOf returns the unit that a path is, or is a drop-in of, if that is one that runs.
func unitOf(owned string) string {
	name, isUnit := strings.CutPrefix(owned, unitDir)
	name, _, _ = strings.Cut(name, ".d/")
	isTemplate := strings.Contains(name, "@.")
	runs := slices.Contains([]string{".service", ".socket", ".mount", ".path", ".timer"}, path.Ext(name))
	if !isUnit || !runs || isTemplate || strings.Contains(name, "/") {
		return ""
	}
	return name
}

func isCertificate(owned string) bool {
	isClusters := slices.ContainsFunc(certificateDirs, func(dir string) bool { return platform.InTree(owned, dir) })
	isPEM := path.Ext(owned) == ".crt" || path.Ext(owned) == ".pem"
	return isClusters && isPEM && !strings.HasSuffix(owned, "key.pem")
}
