package hardening

import (
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// rootsOnly are the files that the benchmark keeps from other users, although they hold no secret.
var rootsOnly = []string{
	"/etc/etcd/etcd.env",
	"/etc/kubernetes/kubelet-config.yaml",
	"/etc/kubernetes/kubelet.conf",
	entry.UnitDir + "kubelet.service",
}

// addModes has systemd set the modes at each boot. Ignition takes none for a unit,
// and show and diff would hide a file that is private in the config.
func addModes(p *plan.Plan) {
	var lines strings.Builder
	for _, path := range rootsOnly {
		if p.Has(path) {
			lines.WriteString("z " + path + " 0600 root root\n")
		}
	}
	p.File("/etc/tmpfiles.d/parbake-hardening.conf", lines.String()).
		Because("Keeps the settings of the kubelet and etcd from all but root.", key, "roles").
		OnChange(plan.Live)
}

// giveDirectoriesToRoot takes them from the user kube, who could run anything as root with a static pod or a plugin.
func giveDirectoriesToRoot(p *plan.Plan) {
	for _, item := range p.Items {
		if item.Kind == plan.Directory && item.User == "kube" {
			item.OwnedBy("", "").Because("A directory that Kubernetes expects, to which only root writes.", key)
		}
	}
}
