package network

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/network"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// networkdAccount is the user and the group that networkd runs as.
const networkdAccount = "systemd-network"

func checkNetworkd(c *merged.Config) {
	for _, f := range filesUnder(c, "/etc/systemd/") {
		switch {
		case !isReadByNetworkd(f.Path):
			checkNetworkdName(c, f)
		case !networkdMayRead(f):
			c.Report(rule.NetworkdUnreadable, c.At("mode", f.Path),
				"%s has the mode %04o, and systemd-networkd runs as the user %s, so it cannot read the file; "+
					"use mode: 0644, or for a secret 0640 with the group %[3]s", f.Path, f.mode, networkdAccount)
		case f.partial:
		case readNetworkd(f.Text).flaw != nil:
			reportFlaw(c, &networkd, f, readNetworkd(f.Text).flaw)
		case path.Ext(f.Path) == ".network" && f.Contents != "": // an empty file masks the system's own
			checkMatch(c, f)
		}
	}
	checkDefaultNetwork(c)
}

func isReadByNetworkd(name string) bool {
	name, inFolder := strings.CutPrefix(name, network.NetworkdDir)
	if parent, dropIn, isDropIn := strings.Cut(name, ".d/"); isDropIn && path.Ext(dropIn) == ".conf" {
		name = parent
	}
	return inFolder && !strings.Contains(name, "/") && slices.Contains(networkd.endings, path.Ext(name))
}

func networkdMayRead(f file) bool {
	return f.mode&0o004 != 0 ||
		f.mode&0o040 != 0 && f.group.mayBe(networkdAccount) ||
		f.mode&0o400 != 0 && f.user.mayBe(networkdAccount)
}

// checkNetworkdName takes a file that networkd does not read, and reports it if it was meant to.
func checkNetworkdName(c *merged.Config, f file) {
	folder, name := path.Split(f.Path)
	report := func(reads, remedy string) {
		c.Report(rule.NetworkFileName, c.At("path", f.Path),
			"systemd-networkd reads only %s, so it ignores %s; %s", reads, f.Path, remedy)
	}
	switch {
	case strings.HasPrefix(folder, entry.UnitDir):
	case strings.HasSuffix(folder, ".network.d/"), strings.HasSuffix(folder, ".netdev.d/"):
		if path.Ext(name) != ".conf" {
			report("drop-ins that end in .conf", "rename it")
		}
	case folder != network.NetworkdDir:
		if slices.Contains(networkd.endings, path.Ext(name)) {
			report("files in "+network.NetworkdDir, "move it there")
		}
	// A second ending sets a file aside on purpose, as a template or a spare.
	case strings.Contains(name, ".network."), strings.Contains(name, ".netdev."):
	case readNetworkd(f.Text).has("Network"):
		report("files that end in .network or .netdev", "end its name in .network")
	case readNetworkd(f.Text).has("NetDev"):
		report("files that end in .network or .netdev", "end its name in .netdev")
	}
}

// checkDefaultNetwork finds a mask on the file that runs DHCP, with nothing in its place.
func checkDefaultNetwork(c *merged.Config) {
	name := c.OS.DHCPNetworks[len(c.OS.DHCPNetworks)-1]
	shipped := network.NetworkdDir + name
	if !c.FromSnippet(shipped) || network.Configures(c.Node) || mayBringOwnDaemon(c) {
		return
	}
	isEmpty := func(f file) bool { return f.Contents == "" && !f.partial }
	f, isFile := fileAt(c, shipped)
	isMasked := isFile && isEmpty(f) || linkTarget(c, shipped) == devNull
	if isMasked && len(slices.DeleteFunc(networkd.files(c), isEmpty)) == 0 {
		c.Report(rule.NetworkDHCPOff, c.At("path", shipped),
			"this masks %s, which runs DHCP, and no other file sets up a NIC, so the node would have no address; "+
				"remove it, or give the node a static ip", name)
	}
}
