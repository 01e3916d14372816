package files

import (
	"cmp"
	"path"
	"slices"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
)

// accounts are those that the config makes or changes, as far as Ignition has come. Root and core are always there.
type accounts struct {
	users map[string]*user
	// groups has the groups that the config makes, each user's own among them.
	groups map[string]bool
	// removed has the names of entries, such as group:sudo.
	removed    map[string]bool
	uids, gids ids

	// homes and keysBelow go by real path. The second has each directory that lies above a user's SSH keys.
	homes, keysBelow map[string]*user
}

type user struct {
	types.PasswdUser
	isNew bool
	// uid may be platform.AnyID.
	uid int
	// home is a real path. It is empty for a user under /usr.
	home string
}

func (u *user) entryName() string { return "user:" + u.Name }

func (u *user) hasKeys() bool { return len(u.SSHAuthorizedKeys) > 0 }

// makeAccounts goes through the accounts in Ignition's order: all groups, and then each user with its own group.
func (r *root) makeAccounts() {
	r.accounts = accounts{
		users: map[string]*user{}, groups: map[string]bool{}, removed: map[string]bool{},
		homes: map[string]*user{}, keysBelow: map[string]*user{},
	}
	for _, group := range r.Passwd.Groups {
		if isRemoval(group.ShouldExist) {
			r.removeGroup(group.Name)
		} else {
			r.addGroup(group)
		}
	}
	for _, spec := range r.usersInOrder() {
		if isRemoval(spec.ShouldExist) {
			r.removeUser(spec.Name)
		} else {
			r.addUser(spec)
		}
	}
}

func isRemoval(shouldExist *bool) bool { return shouldExist != nil && !*shouldExist }

// usersInOrder starts with root and core as the system has them.
func (r *root) usersInOrder() []types.PasswdUser {
	users := append(make([]types.PasswdUser, 0, 2+len(r.Passwd.Users)),
		types.PasswdUser{Name: "root"}, types.PasswdUser{Name: platform.Admin})
	for _, spec := range r.Passwd.Users {
		if spec.Name == platform.Admin && r.OS.Accounts.AdminFromIgnition {
			users[1] = spec // it is merged into the base config's entry
		} else {
			users = append(users, spec)
		}
	}
	return users
}

func (r *root) addUser(spec types.PasswdUser) {
	shippedID, isShipped := r.OS.Accounts.UIDs[spec.Name]
	u := &user{PasswdUser: spec, isNew: !isShipped, uid: shippedID}
	if r.isReadOnlyUser(u.Name) {
		r.checkReadOnlyUser(u)
	} else {
		r.checkUserFields(u)
		r.checkUID(u)
		r.giveHome(u)
		r.checkHome(u)
	}
	r.checkMemberships(u)
	r.giveUID(u)
	r.addOwnGroup(u)
	r.users[u.Name] = u
}

func (r *root) giveHome(u *user) {
	home := "/home/" + u.Name
	if u.Name == "root" {
		home = "/root"
	}
	u.home = r.OS.RealDirectory(path.Clean(cmp.Or(valueOf(u.HomeDir), home)))
	r.homes[u.home] = u
	if u.hasKeys() {
		for dir := range platform.Parents(u.home + keyFolder + "/ignition") {
			r.keysBelow[dir] = u
		}
	}
}

func (r *root) removeUser(name string) {
	if u := r.users[name]; u != nil {
		delete(r.homes, u.home)
		delete(r.users, name)
	}
	r.removed["user:"+name] = true
	if r.isReadOnlyUser(name) {
		r.refuseChange(name)
	}
}

func (r *root) isReadOnlyUser(name string) bool {
	return slices.Contains(r.OS.Accounts.ReadOnlyUsers, name)
}

func (r *root) checkReadOnlyUser(u *user) {
	texts := []*string{u.Gecos, u.HomeDir, u.PrimaryGroup, u.Shell}
	setsText := slices.ContainsFunc(texts, func(text *string) bool { return valueOf(text) != "" })
	switch {
	case setsText || u.PasswordHash != nil || u.UID != nil && *u.UID != u.uid:
		r.refuseChange(u.Name)
	case u.hasKeys():
		r.report(rule.HomeMissing.WarningIf(true), r.At("ssh_authorized_keys", u.entryName()),
			"%s has a user %s with no home to keep SSH keys in, so Ignition would stop; choose another name",
			r.OS.Title, u.Name)
	case slices.Contains(r.OS.Accounts.Homeless, u.Name) && !valueOf(u.NoCreateHome):
		r.report(rule.HomeMissing.WarningIf(true), r.At("name", u.entryName()),
			"%s has a user %s whose home does not exist yet, so Ignition would stop; set no_create_home: true",
			r.OS.Title, u.Name)
	}
}

func (r *root) refuseChange(name string) {
	r.report(rule.AccountReadOnly, r.At("name", "user:"+name),
		"%s has a user %s that cannot be changed or removed, so Ignition would stop; "+
			"use that user as it is, or choose another name", r.OS.Title, name)
}
