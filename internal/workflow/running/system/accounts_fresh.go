package system

import (
	"cmp"
	"path"
	"slices"
	"strconv"

	"github.com/coreos/ignition/v2/config/util"
	ignition "github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
)

// A freshUser is a user after a first boot. Its uid or its shell is empty if only useradd can tell.
// Source: EnsureUser and EnsureGroup in Ignition's internal/exec/util/passwd.go.
type freshUser struct {
	user
	// ownGroup is set if its primary group has its name, and comes and goes with it.
	ownGroup *freshGroup
	// flags are those that only useradd takes.
	flags []string
}

// A freshGroup is a group after a first boot. Its gid is empty if only groupadd can tell.
type freshGroup struct {
	group
	system bool
}

// freshUser returns nil for a user that a first boot lacks.
func (a *accounts) freshUser(wanted Wanted, name string) *freshUser {
	declared, isDeclared := find(wanted.Config.Passwd.Users, name)
	facts := wanted.os().Accounts
	fromBase := name == platform.Admin && facts.AdminFromIgnition
	shipped := a.shipped.users[name]
	if util.IsFalse(declared.ShouldExist) || !isDeclared && !fromBase && shipped == nil {
		return nil
	}

	var u *freshUser
	if shipped != nil {
		u = &freshUser{user: *shipped, flags: []string{"--create-home"}}
		if g := a.shipped.groups[name]; g != nil && g.gid == shipped.group {
			u.ownGroup = &freshGroup{group: *g}
		}
	} else {
		u = a.newUser(name, declared)
	}

	// usermod replaces a user's groups. Ignition's merge adds to those of the base config.
	if len(declared.Groups) > 0 {
		u.groups = nil
	}
	if fromBase {
		u.gecos = facts.AdminGecos
		u.groups = slices.Clone(facts.AdminGroups)
	}
	for _, g := range declared.Groups {
		u.groups = append(u.groups, a.groupName(string(g)))
	}
	u.groups = sortedSet(u.groups)

	u.uid = cmp.Or(number(declared.UID), u.uid)
	u.gecos = cmp.Or(text(declared.Gecos), u.gecos)
	u.home = cmp.Or(text(declared.HomeDir), u.home)
	u.shell = cmp.Or(text(declared.Shell), u.shell)
	u.group = cmp.Or(text(declared.PrimaryGroup), u.group)
	if declared.PasswordHash != nil {
		u.password = *declared.PasswordHash
	}
	u.password = cmp.Or(u.password, noPassword)
	return u
}

// newUser has the defaults of useradd(8).
func (a *accounts) newUser(name string, declared ignition.PasswdUser) *freshUser {
	u := &freshUser{user: user{
		home:  path.Join(cmp.Or(a.defaults["HOME"], "/home"), name),
		shell: a.defaults["SHELL"],
		group: cmp.Or(a.defaults["GROUP"], "100"),
	}}
	if !util.NotEmpty(declared.PrimaryGroup) && !util.IsTrue(declared.NoUserGroup) {
		u.group = name
		u.ownGroup = &freshGroup{system: util.IsTrue(declared.System)}
	}

	u.flags = []string{"--create-home"}
	if util.IsTrue(declared.NoCreateHome) {
		u.flags = []string{"--no-create-home"}
	}
	if util.IsTrue(declared.NoUserGroup) {
		u.flags = append(u.flags, "--no-user-group")
	}
	if util.IsTrue(declared.System) {
		u.flags = append(u.flags, "--system")
	}
	if util.IsTrue(declared.NoLogInit) {
		u.flags = append(u.flags, "--no-log-init")
	}
	return u
}

// freshGroup returns nil for a group that a first boot lacks, or has only as a user's own.
func (a *accounts) freshGroup(wanted Wanted, name string) *freshGroup {
	declared, isDeclared := find(wanted.Config.Passwd.Groups, name)
	switch shipped := a.shipped.groups[name]; {
	case util.IsFalse(declared.ShouldExist):
		return nil
	case isDeclared:
		return &freshGroup{
			group:  group{gid: number(declared.Gid), password: cmp.Or(text(declared.PasswordHash), noPassword)},
			system: util.IsTrue(declared.System),
		}
	case shipped != nil:
		return &freshGroup{group: *shipped}
	}
	return nil
}

// groupName takes a name or a number, as useradd does.
func (a *accounts) groupName(nameOrNumber string) string {
	for name, g := range a.now.groups {
		if g.gid == nameOrNumber {
			return name
		}
	}
	return nameOrNumber
}

func find[T util.Keyed](list []T, name string) (found T, ok bool) {
	if i := slices.IndexFunc(list, func(item T) bool { return item.Key() == name }); i >= 0 {
		return list[i], true
	}
	return found, false
}

func text(value *string) string { return *cmp.Or(value, new("")) }

func number(value *int) string {
	if value == nil {
		return ""
	}
	return strconv.Itoa(*value)
}
