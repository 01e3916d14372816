package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// checkOwners refuses the removal of an account that a file of ours belongs to.
func checkOwners(c *merged.Config) {
	for _, s := range c.Snippets {
		for i, user := range entry.Elements[types.PasswdUser](s.Entries) {
			owned := func(n merged.Path) bool { return n.User.Name != nil && *n.User.Name == user.Name }
			if util.IsFalse(user.ShouldExist) && slices.ContainsFunc(c.Paths, owned) {
				c.Report(rule.OwnerUnknown, s.AtKey(fmt.Sprintf("passwd.users.%d.should_exist", i)),
					"the user %s owns files of this config, so Ignition would stop; keep the user", user.Name)
			}
		}
	}
}

// checkUsers finds changes that need an account in /etc, where the system has it under /usr.
// They are warnings because a release may drop such an account, or move it.
func checkUsers(c *merged.Config) {
	accounts := c.OS.Accounts
	for _, user := range c.Passwd.Users {
		name := "user:" + user.Name
		if slices.Contains(accounts.ReadOnlyUsers, user.Name) && changesEntry(user) {
			c.Report(rule.AccountReadOnly, c.At("name", name),
				"%s has a user %s that cannot be changed or removed, so Ignition would stop; "+
					"use that user as it is, or choose another name", c.OS.Title, user.Name)
		}
		for _, group := range user.Groups {
			if slices.Contains(accounts.ReadOnlyGroups, string(group)) {
				c.Report(rule.AccountReadOnly, c.At("groups", name),
					"the group %s is read-only on %s, so Ignition would stop or leave %s "+
						"out of it; use a group of your own, or one of %s",
					group, c.OS.Title, user.Name, strings.Join(accounts.WritableGroups, ", "))
			}
		}
	}
}

// changesEntry reports whether Ignition would rewrite the line of a user who exists.
func changesEntry(user types.PasswdUser) bool {
	texts := []*string{user.Gecos, user.HomeDir, user.PrimaryGroup, user.Shell}
	return util.IsFalse(user.ShouldExist) || user.PasswordHash != nil || user.UID != nil ||
		slices.ContainsFunc(texts, util.NotEmpty)
}

// checkGroups finds groups that the system has. Ignition runs groupadd for each entry, whether or not it exists.
func checkGroups(c *merged.Config) {
	for _, group := range c.Passwd.Groups {
		name := "group:" + group.Name
		switch {
		case slices.Contains(c.OS.Accounts.ReadOnlyGroups, group.Name):
			c.Report(rule.AccountReadOnly, c.At("name", name),
				"%s has a group %s that cannot be changed or removed, so Ignition would stop; "+
					"remove this entry", c.OS.Title, group.Name)
		case slices.Contains(c.OS.Accounts.WritableGroups, group.Name) && !util.IsFalse(group.ShouldExist):
			c.Report(rule.GroupExists, c.At("name", name),
				"the group %s already exists on %s, so Ignition would stop; remove this entry",
				group.Name, c.OS.Title)
		}
	}
}
