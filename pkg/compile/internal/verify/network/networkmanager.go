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

const (
	managerDir  = "/etc/NetworkManager/"
	managerFile = managerDir + "NetworkManager.conf"
	keyfileDir  = managerDir + "system-connections/"
)

func checkNetworkManager(c *merged.Config) {
	for _, f := range filesUnder(c, managerDir) {
		folder, name := path.Split(f.Path)
		hasEnding := path.Ext(name) == ".nmconnection"
		switch {
		case f.Path == managerFile, folder == network.NetworkManagerDir && path.Ext(name) == ".conf":
			checkManagerSettings(c, f)
		case folder == keyfileDir:
			// Certificates are kept here too.
			if hasEnding || readKeyfile(f.Text).has("connection") {
				checkKeyfile(c, f)
			}
		case hasEnding:
			c.Report(rule.NetworkFileName, c.At("path", f.Path),
				"NetworkManager reads only keyfiles in %s, so it ignores %s; move it there", keyfileDir, f.Path)
		case folder == network.NetworkManagerDir && !strings.Contains(name, ".conf."):
			c.Report(rule.NetworkFileName, c.At("path", f.Path),
				"NetworkManager reads only settings whose names end in .conf, so it ignores %s; rename it", f.Path)
		}
	}
}

func checkManagerSettings(c *merged.Config, f file) {
	if f.partial {
		return
	}
	settings := readKeyfile(f.Text)
	if found := settings.flaw; found != nil {
		c.Report(rule.NetworkManagerConfig.WarningIf(c.MergesAtBoot()), c.AtLine(f.Text, found.line),
			"line %d of %s %s, so NetworkManager would exit and the node would have no address; %s",
			found.line, f.Path, found.problem, found.remedy)
		return
	}
	mayBeFirstLink := func(keyfile *entry.Text) bool { return !isOfExtraLink(keyfile) }
	hasKeyfile := slices.ContainsFunc(c.TextsUnder(keyfileDir), mayBeFirstLink)
	// Fedora CoreOS also keeps the connection that an ip= argument made in the initramfs.
	hasConnection := hasKeyfile || len(c.TextsUnder("/etc/nmstate/")) > 0 || hasIPArgument(c)
	if s := settings.get("main", "no-auto-default"); s.value == "*" && !hasConnection && !mayBringOwnDaemon(c) {
		c.Report(rule.NetworkDHCPOff, c.AtLine(f.Text, s.line),
			"no-auto-default=* turns off DHCP on every NIC, and no keyfile sets one up, "+
				"so the node would have no address; remove it, or give the node a static ip")
	}
}

// checkKeyfile reports the first reason for which NetworkManager would ignore a connection.
// Source: nms_keyfile_utils_check_file_permissions_stat in its src/core/settings/plugins/keyfile.
func checkKeyfile(c *merged.Config, f file) {
	profile := readKeyfile(f.Text)
	switch {
	case looksTemporary(path.Base(f.Path)):
		c.Report(rule.NetworkFileName, c.At("path", f.Path),
			"NetworkManager takes %s for a temporary file by its name, and ignores it; name it NAME.nmconnection",
			f.Path)
	case f.mode&0o077 != 0:
		c.Report(rule.KeyfileInsecure, c.At("mode", f.Path),
			"%s has the mode %04o, and NetworkManager ignores a keyfile that is open to others than root; "+
				"set mode: 0600", f.Path, f.mode)
	case !f.user.isRoot():
		c.Report(rule.KeyfileInsecure, c.At("user", f.Path),
			"NetworkManager ignores %s, since root does not own it; remove user", f.Path)
	case f.partial:
	case profile.isBroken():
		reportFlaw(c, &networkManager, f, profile.flaw)
	default:
		checkProfile(c, f, profile)
	}
}

// looksTemporary follows nm_keyfile_utils_ignore_filename, to which any six letters after a dot come from mkstemp.
func looksTemporary(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	ending := path.Ext(name)
	fromMkstemp := len(ending) == len(".XXXXXX") && strings.Trim(ending[1:], letters) == ""
	return fromMkstemp || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~")
}
