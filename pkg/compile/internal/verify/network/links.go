package network

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/flannel"
	"github.com/parbake/parbake/pkg/compile/internal/network"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

const overlayFile = network.NetworkdDir + "00-parbake-overlay.network"

// checkMatch finds a .network file that matches no link, or one that parbake's own files are for.
func checkMatch(c *merged.Config, f file) {
	settings, known := withDropIns(c, f)
	if !known {
		return
	}
	conditions := matchOf(settings)
	if len(conditions) == 0 {
		c.Report(rule.NetworkdNoMatch, c.At("path", f.Path),
			"%s has no condition in [Match], so systemd-networkd ignores it; add [Match] with Name= and the NIC's name",
			f.Path)
		return
	}
	if !checkOverlayLinks(c, f, settings, conditions) && ownItem(c, f.Path) == nil {
		checkOwnLinks(c, f, conditions)
	}
}

// withDropIns returns all the settings of a .network file, and whether they are known at build time.
func withDropIns(c *merged.Config, f file) (all *ini, known bool) {
	all = &ini{settings: slices.Clone(readNetworkd(f.Text).settings)}
	for _, dropIn := range c.TextsUnder(f.Path + ".d/") {
		if dropIn.Contents == "" {
			return nil, false // Ignition may download it
		}
		if isReadByNetworkd(dropIn.Path) {
			all.settings = append(all.settings, readNetworkd(dropIn).settings...)
		}
	}
	return all, true
}

// checkOverlayLinks reports whether it has found a problem.
func checkOverlayLinks(c *merged.Config, f file, settings *ini, conditions match) bool {
	unmanaged := strings.ToLower(settings.get("Link", "Unmanaged").value)
	leavesAlone := slices.Contains([]string{"1", "yes", "y", "true", "t", "on"}, unmanaged)
	if f.Path > overlayFile || !c.Node.RunsFlannel() || !runsContainers(c) || leavesAlone {
		return false
	}
	links := overlayLinks(c)
	i := slices.IndexFunc(links, conditions.selects)
	if i < 0 {
		return false
	}
	c.Report(rule.NetworkdTakesOverlay, c.At("path", f.Path),
		"the [Match] of %s also selects %s, and the file sorts before %s, so containers are cut off whenever "+
			"systemd-networkd sets the link up; narrow the match, or start the file's name with 20-",
		f.Path, links[i].name, path.Base(overlayFile))
	return true
}

func overlayLinks(c *merged.Config) []link {
	bridge := "cni0"
	if c.Node.RunsDocker() {
		bridge = "docker0"
	}
	links := []link{{name: bridge, kind: "bridge"}, {name: "veth1a2b3c4", kind: "veth"}}
	if tunnel := flannel.Tunnel(c.Cluster); tunnel != "" {
		links = slices.Insert(links, 0, link{name: tunnel, kind: string(c.Cluster.Flannel.Backend)})
	}
	return links
}

// checkOwnLinks holds a file against each link that parbake configures. The first file that matches a link wins.
func checkOwnLinks(c *merged.Config, f file, conditions match) {
	var ownFiles []*entry.Text
	for _, prefix := range network.NetworkdPrefixes {
		ownFiles = append(ownFiles, c.TextsUnder(prefix)...)
	}
	for _, own := range ownFiles {
		if path.Ext(own.Path) != ".network" || c.FromSnippet(own.Path) {
			continue
		}
		l := linkOf(c.Node, readNetworkd(own))
		if !conditions.selects(l) {
			continue
		}
		const remedy = "put your settings in a drop-in in %[3]s.d/, or use skip: [network]"
		if f.Path < own.Path {
			c.Report(rule.NetworkTakesLink, c.At("path", f.Path),
				"%s matches %s and sorts before parbake's file, so the link loses its settings from the cluster file; "+
					remedy, f.Path, cmp.Or(l.name, l.mac), own.Path)
			return
		}
		if conditions.selectsOnly(l) {
			c.Report(rule.NetworkdShadowed, c.At("path", f.Path),
				"%s is for %s, which parbake's file matches first, so systemd-networkd ignores it; "+remedy,
				f.Path, cmp.Or(l.name, l.mac), own.Path)
			return
		}
	}
}

// linkOf returns the link that one of parbake's own files is for.
func linkOf(n *cluster.Node, own *ini) link {
	l := link{
		name: own.get("Match", "Name").value,
		mac:  cmp.Or(own.get("Match", "MACAddress").value, own.get("Match", "PermanentMACAddress").value),
	}
	for _, c := range n.Connections() {
		switch {
		case c.Bond != nil && l.name == c.On.Name:
			l.kind = "bond"
		case c.VLAN != 0 && l.name == c.Device():
			l.kind = "vlan"
		}
	}
	return l
}
