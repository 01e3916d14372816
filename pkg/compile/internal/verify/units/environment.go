package units

import (
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/rule"
)

// checkEnvironmentFiles finds a file that must exist before any command of a service runs, even ExecStartPre=.
func (n *node) checkEnvironmentFiles(u *unit) {
	for _, s := range u.list("Service", "EnvironmentFile") {
		if !n.isUsers(s.text) || !path.IsAbs(s.Value) || strings.ContainsAny(s.Value, "%*?[#") {
			continue
		}
		file := path.Clean(s.Value)
		// parbake's own units write there once the node runs.
		isOurs := strings.Contains(file, "/parbake/")
		if _, written := n.Find(file); written || isOurs || n.OS.MayShipFile(file) || n.mayAppear(u, file) {
			continue
		}
		n.reportLine(rule.UnitEnvironmentFileMissing, s.spot(),
			"nothing writes %s before %s starts, so it would fail; "+
				"add the file, or write EnvironmentFile=-%[1]s if it is optional", file, u.name)
	}
}

// checkAccounts finds a User= or a Group= that the node does not have.
func (n *node) checkAccounts(u *unit) {
	for _, key := range []string{"User", "Group"} {
		s := u.last("Service", key)
		name := s.Value
		isNumber := strings.Trim(name, "0123456789") == ""
		if isNumber || !n.isUsers(s.text) || strings.ContainsAny(name, "%@ ") || n.hasAccount(key, name) {
			continue
		}
		if !u.unseen && !u.last("Service", "DynamicUser").IsTrue() && !n.mayGetAccount(name) {
			n.reportLine(rule.UnitUserUnknown, s.spot(), "this node has no %s %s, so %s would fail; "+
				"add it under passwd.%[1]ss, or set DynamicUser=yes", strings.ToLower(key), name, u.name)
		}
	}
}

func (n *node) hasAccount(key, name string) bool {
	shipped := n.OS.Accounts
	isUser := func(u types.PasswdUser) bool { return u.Name == name && !util.IsFalse(u.ShouldExist) }
	isGroup := func(g types.PasswdGroup) bool { return g.Name == name && !util.IsFalse(g.ShouldExist) }
	// A user comes with a group of its name.
	if name == "root" || name == "core" || strings.HasPrefix(name, "systemd-") ||
		slices.Contains(shipped.ReadOnlyUsers, name) || slices.ContainsFunc(n.Passwd.Users, isUser) {
		return true
	}
	return key == "Group" && (slices.Contains(shipped.ReadOnlyGroups, name) ||
		slices.Contains(shipped.WritableGroups, name) || slices.ContainsFunc(n.Passwd.Groups, isGroup))
}

func (n *node) mayGetAccount(name string) bool {
	if n.MergesAtBoot() || n.HasExtensions() || len(n.TextsUnder("/etc/sssd/")) > 0 {
		return true
	}
	for text, instructions := range n.usersInstructions(nil) {
		folder := path.Dir(text.Path)
		declares := folder == "/etc/sysusers.d" || folder == "/etc/userdb" ||
			text.Path == "/etc/passwd" || text.Path == "/etc/group"
		adds := strings.Contains(instructions, "useradd") || strings.Contains(instructions, "groupadd")
		if adds || declares && strings.Contains(instructions, name) {
			return true
		}
	}
	return false
}
