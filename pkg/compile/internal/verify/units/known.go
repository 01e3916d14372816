package units

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/pkg/compile/internal/verify/units/unitfile"
)

// exists reports whether the config, the system or systemd itself is known to provide a unit.
func (n *node) exists(name string) bool {
	u := n.unit(name)
	switch {
	case u.own != nil || u.unseen:
		return true
	case u.section == "Device" || u.section == "Slice" || u.section == "Scope": // these need no file
		return true
	}
	return n.OS.Ships(templateOf(name)) || n.isGenerated(u) || n.isAlias(name)
}

func (n *node) isAlias(name string) bool {
	for _, text := range n.texts {
		for _, line := range linesOf(text) {
			if line.Key == "Alias" && slices.Contains(strings.Fields(line.Value), name) {
				return true
			}
		}
	}
	return false
}

// isGenerated reports whether a generator makes the unit from a file of the config.
func (n *node) isGenerated(u *unit) bool {
	switch u.section {
	case "Mount", "Automount", "Swap":
		return n.FromSnippet("/etc/fstab")
	case "Service":
		stem := stemOf(templateOf(u.name))
		for _, quadlet := range n.TextsUnder("/etc/containers/systemd/") {
			// a.container and a.kube give a.service, a.pod gives a-pod.service, and so on: podman-systemd.unit(5).
			name, kind := stemOf(path.Base(quadlet.Path)), strings.TrimPrefix(path.Ext(quadlet.Path), ".")
			if stem == name || stem == name+"-"+kind || strings.Contains(quadlet.Contents, "ServiceName="+stem) {
				return true
			}
		}
	}
	return false
}

// mayGetAnyUnit reports whether something that parbake cannot look into may bring units.
func (n *node) mayGetAnyUnit() bool {
	return n.MergesAtBoot() || n.HasExtensions() || len(n.TextsUnder("/etc/systemd/system-generators/")) > 0
}

// essentialUnits are parbake's own, without which a node that has them does not do its job.
var essentialUnits = []string{
	"kubelet.service", "etcd.service", "flanneld.service", "parbake-download.service", "parbake-control-plane.service",
}

// isOfOtherRole reports whether parbake gives some nodes such a unit. A snippet for all nodes may change it.
func isOfOtherRole(name string) bool {
	return slices.Contains(essentialUnits, name) ||
		strings.HasPrefix(name, "parbake-") || strings.HasPrefix(name, "flannel-")
}

// unitMeant returns the unit of which a name that does not exist is a misspelling, or "".
func (n *node) unitMeant(name string) string {
	var stems []string
	for _, known := range slices.Concat(n.allNames(), n.OS.ShippedUnits()) {
		if path.Ext(known) == path.Ext(name) && (n.unit(known).own != nil || n.OS.Ships(known)) {
			stems = append(stems, stemOf(known))
		}
	}
	if meant := unitfile.Meant(stemOf(templateOf(name)), stems); meant != "" && !n.isOtherSystems(name) {
		return meant + instanceOf(name) + path.Ext(name)
	}
	return ""
}

func (n *node) isOtherSystems(name string) bool {
	return slices.ContainsFunc(platform.All, func(os *platform.Facts) bool { return os.Ships(templateOf(name)) })
}
