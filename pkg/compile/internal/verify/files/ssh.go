package files

import (
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// Where a user's keys are, in its home. Ignition writes to the folder.
const (
	keyFile   = "/.ssh/authorized_keys"
	keyFolder = "/.ssh/authorized_keys.d"
)

// checkUserKeys follows sshd's StrictModes, and github.com/coreos/ssh-key-dir for the folder on Fedora CoreOS.
func (r *root) checkUserKeys(p *merged.Path) {
	u := r.homeOf(p.RealPath)
	if u == nil || p.Kind == merged.Link || !r.leadsToKeys(p, u) {
		return
	}
	warn := func(key, format string, args ...any) {
		if !slices.ContainsFunc(r.TextsUnder("/etc/ssh/sshd_config"), changesKeyChecks) {
			r.blame(p, key, rule.SSHKeysIgnored, format, args...)
		}
	}
	const othersMayRead, othersMayEnter = 0o004, 0o001
	needed := othersMayRead
	if p.Kind == merged.Directory {
		needed = othersMayEnter
	}
	// A directory that exists keeps its owner unless the entry names one.
	isNewlyRoots := isRoots(p) && (hasUser(p) || r.keysBelow[p.RealPath] == nil && p.RealPath != u.home)
	mayBeUsers := u.owns(p) || u.uid == platform.AnyID && p.User.ID != nil
	switch {
	case valueOf(p.Mode)&0o022 != 0:
		warn("mode", "others may write to %s with the mode %04o, so sshd would ignore the keys of %s; use %04o",
			p.Path, *p.Mode, u.Name, *p.Mode&0o700)
	case !isRoots(p) && !mayBeUsers:
		warn("user", "%s belongs to another user, so sshd would ignore the keys of %s; give it user: {name: %[2]s}",
			p.Path, u.Name)
	case isNewlyRoots && u.uid != 0 && p.Mode != nil && *p.Mode&needed == 0 && hasRootsGroup(p):
		warn("mode", "only root may read %s with the mode %04o, and sshd reads the keys as %s; "+
			"give it user: {name: %[3]s}", p.Path, *p.Mode, u.Name)
	}
}

// leadsToKeys reports whether sshd looks at a path, as the config leaves it, for keys that the user has.
func (r *root) leadsToKeys(p *merged.Path, u *user) bool {
	if slices.Contains(r.OS.Logins.Mended, p.RealPath) {
		return false
	}
	merges := r.OS.Logins.MergesKeys
	hasFile := r.byRealPath[u.home+keyFile] != nil
	switch inHome := p.RealPath[len(u.home):]; inHome {
	case "":
		return hasFile || merges && u.hasKeys()
	case "/.ssh":
		return hasFile || u.hasKeys()
	case keyFile:
		return !merges || !u.hasKeys()
	default:
		return !merges && platform.InTree(inHome, keyFolder)
	}
}

var changesKeyChecks = entry.Reader(func(sshdConfig string) bool {
	for line := range strings.Lines(strings.ToLower(sshdConfig)) {
		words := strings.Fields(strings.Replace(line, "=", " ", 1))
		if len(words) > 1 && (words[0] == "authorizedkeysfile" || words[0] == "strictmodes" && words[1] == "no") {
			return true
		}
	}
	return false
})

// checkHostKey finds a private key that others may read, as they may with Ignition's default mode.
func (r *root) checkHostKey(p *merged.Path) {
	isKey := strings.HasPrefix(p.Path, "/etc/ssh/ssh_host_") && strings.HasSuffix(p.Path, "_key")
	if !isKey || p.Kind != merged.File || !isRoots(p) {
		return
	}
	mode := 0o644
	if p.Mode != nil {
		mode = *p.Mode
	}
	// Fedora mends the keys that have its former group ssh_keys.
	if mode&0o007 != 0 || mode&0o070 != 0 && hasRootsGroup(p) {
		r.blame(p, "mode", rule.SSHKeysIgnored,
			"others may read the host key %s with the mode %04o, so sshd would not use it; set mode: 0600",
			p.Path, mode)
	}
}

// checkLastLogin finds that the user is removed who gets the cluster's keys, and that no other can log in.
func (r *root) checkLastLogin() {
	const admin = "user:" + platform.Admin
	if !r.removed[admin] || len(r.Cluster.SSHKeys) == 0 || !r.Has(admin) || r.MergesAtBoot() {
		return
	}
	canLogIn := func(spec types.PasswdUser) bool {
		u := r.users[spec.Name]
		return u != nil && (u.hasKeys() || !isLock(valueOf(u.PasswordHash)) || r.byRealPath[u.home+keyFile] != nil)
	}
	if !slices.ContainsFunc(r.Passwd.Users, canLogIn) {
		r.report(rule.AccountRemoved.WarningIf(true), r.At("should_exist", admin),
			"the user %s gets the sshKeys of the cluster file and no other user has any, so nobody could log in; "+
				"keep the user, or give another one ssh_authorized_keys", platform.Admin)
	}
}
