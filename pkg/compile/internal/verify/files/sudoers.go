package files

import (
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

const (
	sudoersFile   = "/etc/sudoers"
	sudoersFolder = "/etc/sudoers.d"
)

// checkSudoers finds a file that sudo passes over.
func (r *root) checkSudoers(p *merged.Path) {
	isDropIn := strings.HasPrefix(p.Path, sudoersFolder+"/") && path.Dir(p.Path) == sudoersFolder
	if !isDropIn && p.Path != sudoersFile && p.Path != sudoersFolder || isDropIn && p.Kind == merged.Directory {
		return
	}
	warn := func(key, format string, args ...any) {
		r.blame(p, key, rule.SudoersIgnored, format, args...)
	}
	mode := valueOf(p.Mode)
	switch {
	case p.Path == sudoersFile && r.OS.Logins.Sudoers != sudoersFile && r.byRealPath["/etc/sudo.conf"] == nil:
		warn("path", "sudo on %s reads %s, and not %s; put the rules into a file in %s",
			r.OS.Title, r.OS.Logins.Sudoers, p.Path, sudoersFolder)
	case isDropIn && hasSkippedName(p.Path) && !r.isIncludedByName(p.Path):
		warn("path", "sudo would skip %s, as it does each name with a dot or a final ~; call it %s", p.Path,
			strings.TrimRight(strings.ReplaceAll(path.Base(p.Path), ".", "-"), "~"))
	case p.Kind == merged.Link:
	case !isRoots(p):
		warn("user", "sudo would refuse %s, since it does not belong to root; remove user", p.Path)
	case mode&0o002 != 0 || mode&0o020 != 0 && !hasRootsGroup(p):
		warn("mode", "sudo would refuse %s, since others may write to it with the mode %04o; use %04o",
			p.Path, mode, mode&0o750)
	}
}

func hasSkippedName(file string) bool {
	return strings.Contains(path.Base(file), ".") || strings.HasSuffix(file, "~")
}

func (r *root) isIncludedByName(file string) bool {
	return slices.ContainsFunc(r.TextsUnder(sudoersFile), func(text *entry.Text) bool {
		return slices.Contains(readSudoers(text).includes, path.Base(file))
	})
}

// checkAdminsSudo finds that core, which logs in with a key alone, would be asked for a password.
// The last rule that matches decides.
func (r *root) checkAdminsSudo() {
	admin := r.users[platform.Admin]
	texts := r.TextsUnder(sudoersFile)
	if len(texts) == 0 || admin == nil || !admin.hasKeys() || !isLock(valueOf(admin.PasswordHash)) {
		return
	}
	if slices.ContainsFunc(texts, func(text *entry.Text) bool { return readSudoers(text).skipsPasswords }) {
		return
	}
	for _, text := range slices.Backward(texts) {
		isShadowed := path.Dir(r.OS.Logins.AdminSudoers) == sudoersFolder && text.Path < r.OS.Logins.AdminSudoers
		if path.Dir(text.Path) != sudoersFolder || hasSkippedName(text.Path) || isShadowed {
			continue
		}
		for _, grant := range slices.Backward(readSudoers(text).grants) {
			if !r.isAdmin(admin, grant.who) {
				continue
			}
			if grant.asksForPassword {
				r.report(rule.SudoLockout, r.AtLine(text, grant.line),
					"this rule for %s comes last, so sudo would ask %s for a password, and it has none; "+
						"add NOPASSWD:, or give the user a password_hash", grant.who, admin.Name)
			}
			return
		}
	}
}

// isAdmin reports whether the first word of a rule takes in core.
func (r *root) isAdmin(admin *user, who string) bool {
	group, isGroup := strings.CutPrefix(who, "%")
	if !isGroup {
		return who == admin.Name || who == "ALL"
	}
	// usermod replaces the groups of a user who exists, while those of the base config are merged.
	keepsGroups := admin.isNew || len(admin.Groups) == 0
	return slices.Contains(admin.Groups, types.Group(group)) ||
		keepsGroups && slices.Contains(r.OS.Accounts.AdminGroups, group)
}
