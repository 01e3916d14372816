package files

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// checkMemberships holds a user's groups against those that exist when Ignition comes to the user.
func (r *root) checkMemberships(u *user) {
	primary := valueOf(u.PrimaryGroup)
	if primary != "" && !r.isReadOnlyUser(u.Name) && !r.isReadOnlyGroup(primary) && r.lacksGroup(primary) {
		r.reportGroup(u, primary, r.At("primary_group", u.entryName()), true)
	}
	for _, item := range u.Groups {
		// Ignition joins the list with commas, so one item may be several groups.
		for group := range strings.SplitSeq(string(item), ",") {
			switch {
			case r.isReadOnlyGroup(group):
				r.report(rule.AccountReadOnly, r.atGroup(u, item),
					"the group %s is read-only on %s, so Ignition would %s; use a group of your own, or one of %s",
					group, r.OS.Title, u.fateInReadOnlyGroup(), strings.Join(r.OS.Accounts.WritableGroups, ", "))
			case group != "" && r.lacksGroup(group):
				r.reportGroup(u, group, r.atGroup(u, item), !u.isNew)
			}
		}
	}
	if u.Name == platform.Admin && u.isNew {
		for _, group := range r.OS.Accounts.AdminGroups {
			if !r.canJoin(group) {
				r.refuseRemoval("group", group, "the user "+u.Name, rule.AccountRemoved)
			}
		}
	}
}

// fateInReadOnlyGroup is the difference between useradd and usermod.
func (u *user) fateInReadOnlyGroup() string {
	if u.isNew {
		return "stop"
	}
	return "leave " + u.Name + " out of it"
}

// lacksGroup takes a name or a number, as useradd does. Any number outside the ordinary range may be the system's.
func (r *root) lacksGroup(group string) bool {
	if gid, err := strconv.Atoi(group); err == nil {
		return gid >= firstID && gid <= lastID && !r.gids.has(gid)
	}
	return !r.canJoin(group)
}

// reportGroup reports a group that is missing.
func (r *root) reportGroup(u *user, group string, at merged.Place, mayBeShipped bool) {
	if r.removed["group:"+group] {
		// The system has a second copy of its own groups under /usr.
		isCopied := mayBeShipped && r.isWritableGroup(group)
		r.refuseRemoval("group", group, "the user "+u.Name, rule.AccountRemoved.WarningIf(isCopied))
		return
	}
	remedy := "add it to passwd.groups"
	switch {
	case group == u.Name && valueOf(u.PrimaryGroup) == group:
		remedy = "remove primary_group, and the user gets a group of that name"
	case group == u.Name && u.getsOwnGroup():
		remedy = "remove it here, since the user gets a group of that name anyway"
	case slices.ContainsFunc(r.Passwd.Users, func(later types.PasswdUser) bool { return later.Name == group }):
		remedy += ", and make it the primary_group of the user " + group
	}
	r.report(rule.GroupUnknown, at,
		"there is no group %q when Ignition comes to the user %s, so it would stop; %s%s",
		group, u.Name, remedy, r.sysusersHint(group))
}

// atGroup returns an item of a user's groups, which several snippets may add to.
func (r *root) atGroup(u *user, item types.Group) merged.Place {
	for _, s := range slices.Backward(r.Snippets) {
		for _, spec := range entry.Elements[types.PasswdUser](s.Entries) {
			if i := slices.Index(spec.Groups, item); spec.Name == u.Name && i >= 0 {
				at, _ := s.At(u.entryName(), fmt.Sprintf("groups.%d", i))
				return at
			}
		}
	}
	return merged.Place{}
}
