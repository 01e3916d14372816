package drift

import (
	"cmp"
	"path"
	"slices"
	"strings"

	ignition "github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
)

// An account is a user, as it will be once the change is made.
type account struct {
	name string
	// home is a real path.
	home   string
	owners access
	keys   []ignition.SSHAuthorizedKey
}

// accounts returns the users of the config and of the node. Those of the config need not exist yet.
func (c *comparison) accounts() (all []account) {
	passwd, _ := c.read("/etc/passwd")
	for line := range strings.Lines(passwd) {
		if f := strings.Split(line, ":"); len(f) == 7 && path.IsAbs(f[5]) {
			all = append(all, account{name: f[0], home: f[5], owners: access{user: f[0], group: f[3]}})
		}
	}
	for _, user := range append([]ignition.PasswdUser{{Name: platform.Admin}}, c.config.Passwd.Users...) {
		if user.ShouldExist != nil && !*user.ShouldExist {
			continue
		}
		i := slices.IndexFunc(all, func(a account) bool { return a.name == user.Name })
		if i < 0 {
			i, all = len(all), append(all, newAccount(user))
		}
		a := &all[i]
		a.home = cmp.Or(value(user.HomeDir), a.home)
		a.owners.user = c.userOf(user.Name)
		a.owners.group = c.groupOf(cmp.Or(value(user.PrimaryGroup), a.owners.group))
		a.keys = user.SSHAuthorizedKeys
	}
	for i := range all {
		all[i].home = c.os.RealDirectory(path.Clean(all[i].home))
	}
	return all
}

// newAccount has the defaults of useradd(8).
func newAccount(user ignition.PasswdUser) account {
	a := account{name: user.Name, home: "/home/" + user.Name, owners: access{group: user.Name}}
	if user.Name == "root" {
		a.home = "/root"
	}
	if value(user.NoUserGroup) {
		a.owners.group = "users"
	}
	return a
}

// accountWithHomeAbove leaves out root, whose home is no copy of /etc/skel, and system users whose home is /.
func (c *comparison) accountWithHomeAbove(at string) (account, bool) {
	for _, a := range c.accounts() {
		if a.name != "root" && strings.HasPrefix(at, a.home+"/") {
			return a, true
		}
	}
	return account{}, false
}
