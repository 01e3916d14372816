package files

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// An owner is the user or the group of a path.
type owner struct{ kind, name string }

func (r *root) checkOwners(p *merged.Path) {
	if name := valueOf(p.User.Name); name != "" && r.users[name] == nil && !r.isReadOnlyUser(name) {
		r.refuseOwner(p, owner{"user", name}, r.OS.Accounts.UIDs, "/etc/passwd")
	}
	if name := valueOf(p.Group.Name); name != "" && !r.canJoin(name) && !r.isReadOnlyGroup(name) {
		r.refuseOwner(p, owner{"group", name}, r.OS.Accounts.GIDs, "/etc/group")
	}
}

// refuseOwner reports an owner that is missing, at the first path that has it.
func (r *root) refuseOwner(p *merged.Path, o owner, shipped map[string]int, database string) {
	// A user and its own group are mended together.
	if r.mayBeDefinedElsewhere(o, database) || !r.isFirst(owner{name: o.name}) {
		return
	}
	at := r.At(o.kind+".name", p.Path)
	switch {
	case r.removed[o.kind+":"+o.name]:
		// The system has a second copy of its own accounts under /usr.
		_, isCopied := shipped[o.name]
		r.refuseRemoval(o.kind, o.name, p.Path, rule.AccountRemoved.WarningIf(isCopied))
	case consistsOf(o.name, digits):
		r.report(rule.AccountInvalid, at,
			"Ignition would look for a %s with the name %s, and stop; write id: %[2]s", o.kind, o.name)
	case !isAccountName(o.name):
		r.refuseName(o.name, at)
	default:
		unknown := rule.OwnerUnknown
		if r.MergesAtBoot() {
			unknown = unknown.AsNote()
		}
		r.report(unknown, at, "%s belongs to the %s %s, which nothing makes and %s is not known to have, "+
			"so Ignition would stop; add it to passwd.%[2]ss, or give an id%[5]s",
			p.Path, o.kind, o.name, r.OS.Title, r.sysusersHint(o.name))
	}
}

// mayBeDefinedElsewhere reports whether the name service may find an account that is not in the config's passwd.
func (r *root) mayBeDefinedElsewhere(o owner, database string) bool {
	comesWithSystemd := strings.HasPrefix(o.name, "systemd-")
	return comesWithSystemd || r.byRealPath[database] != nil || r.byRealPath["/etc/userdb/"+o.name+"."+o.kind] != nil
}

// sysusersHint ends a message about an account that only systemd-sysusers makes.
func (r *root) sysusersHint(name string) string {
	for _, text := range r.TextsUnder("/etc/sysusers.d/") {
		if slices.Contains(strings.Fields(text.Contents), name) {
			return " (" + text.Path + " is read only after Ignition has run)"
		}
	}
	return ""
}
