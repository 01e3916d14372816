package files

import (
	"slices"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
)

// addGroup follows groupadd, which Ignition runs whether or not the group exists.
func (r *root) addGroup(group types.PasswdGroup) {
	name := "group:" + group.Name
	switch {
	case r.isReadOnlyGroup(group.Name):
		r.refuseGroupChange(group.Name)
		return
	case r.isWritableGroup(group.Name):
		r.report(rule.GroupExists, r.At("name", name),
			"the group %s already exists on %s, so Ignition would stop; remove this entry", group.Name, r.OS.Title)
		return
	case !isAccountName(group.Name):
		r.refuseName(group.Name, r.At("name", name))
	default:
		r.checkField(name, "password_hash", group.PasswordHash)
	}
	r.groups[group.Name] = true
	switch {
	case group.Gid != nil:
		r.checkID(idClaim{kind: "group", key: "gid", name: group.Name, id: *group.Gid}, &r.gids, r.OS.Accounts.GIDs)
		r.gids.give(*group.Gid, holder{name: group.Name})
	case !valueOf(group.System):
		r.gids.give(r.gids.next(), holder{name: group.Name, byDefault: true})
	}
}

func (r *root) removeGroup(name string) {
	if r.isReadOnlyGroup(name) {
		r.refuseGroupChange(name)
		return
	}
	r.removed["group:"+name] = true
	// Groups go before users, so it does not help to remove the user as well.
	if _, isUser := r.OS.Accounts.UIDs[name]; isUser && (name == "root" || name == platform.Admin) {
		r.refuseRemoval("group", name, "the user "+name, rule.AccountRemoved)
	}
}

func (r *root) refuseGroupChange(name string) {
	r.report(rule.AccountReadOnly, r.At("name", "group:"+name),
		"%s has a group %s that cannot be changed or removed, so Ignition would stop; remove this entry",
		r.OS.Title, name)
}

func (r *root) refuseRemoval(kind, name, neededBy string, broken rule.Rule) {
	r.report(broken.WarningIf(r.MergesAtBoot()), r.At("should_exist", kind+":"+name),
		"%s needs the %s %s, so Ignition would stop; keep the %[2]s", neededBy, kind, name)
}

// addOwnGroup follows useradd, which makes a group of the user's name unless it is told not to.
func (r *root) addOwnGroup(u *user) {
	if !u.getsOwnGroup() {
		return
	}
	if readOnly := r.isReadOnlyGroup(u.Name); readOnly || r.canJoin(u.Name) {
		r.report(rule.UserGroupExists.WarningIf(readOnly || r.MergesAtBoot()),
			r.At("name", u.entryName(), "group:"+u.Name),
			"the group %s exists before the user %[1]s, so useradd could not make it and Ignition would stop; "+
				"give the user primary_group: %[1]s", u.Name)
		return
	}
	r.groups[u.Name] = true
	delete(r.removed, "group:"+u.Name)
	gid := u.uid
	if gid < firstID || gid > lastID || r.gids.has(gid) {
		gid = r.gids.next()
	}
	if !valueOf(u.System) {
		r.gids.give(gid, holder{name: u.Name, byDefault: true})
	}
}

func (u *user) getsOwnGroup() bool {
	return u.isNew && valueOf(u.PrimaryGroup) == "" && !valueOf(u.NoUserGroup)
}

// canJoin reports whether a group is in /etc/group, the only place where a member can be added.
func (r *root) canJoin(name string) bool {
	return r.groups[name] || r.isWritableGroup(name) && !r.removed["group:"+name]
}

func (r *root) isWritableGroup(name string) bool {
	return slices.Contains(r.OS.Accounts.WritableGroups, name)
}

func (r *root) isReadOnlyGroup(name string) bool {
	return slices.Contains(r.OS.Accounts.ReadOnlyGroups, name)
}
