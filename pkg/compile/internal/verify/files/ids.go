package files

import (
	"math"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/rule"
)

// An ordinary account with no ID gets the one after the highest in this range. Source: shadow's etc/login.defs.
const (
	firstID = 1000
	lastID  = 60000
)

// ids are the user IDs or the group IDs that the config has given out.
type ids struct {
	holders map[int]holder
	highest int
}

type holder struct {
	name string
	// byDefault is set if the config gives the account no ID.
	byDefault bool
}

func (s *ids) next() int { return max(firstID, s.highest+1) }

func (s *ids) has(id int) bool {
	_, taken := s.holders[id]
	return taken
}

func (s *ids) give(id int, to holder) {
	if s.holders == nil {
		s.holders = map[int]holder{}
	}
	s.holders[id] = to
	if id <= lastID {
		s.highest = max(s.highest, id)
	}
}

// An idClaim is the uid or gid of an entry.
type idClaim struct {
	kind, key, name string
	id              int
}

func (r *root) checkUID(u *user) {
	if u.UID != nil {
		r.checkID(idClaim{kind: "user", key: "uid", name: u.Name, id: *u.UID}, &r.uids, r.OS.Accounts.UIDs)
	}
}

func (r *root) giveUID(u *user) {
	switch {
	case u.UID != nil:
		u.uid = *u.UID
	case !u.isNew:
		return
	case valueOf(u.System):
		u.uid = platform.AnyID
		return
	default:
		u.uid = r.uids.next()
	}
	r.uids.give(u.uid, holder{name: u.Name, byDefault: u.UID == nil})
}

func (r *root) checkID(claim idClaim, given *ids, shipped map[string]int) {
	refuse := func(broken rule.Rule, format string, args ...any) {
		r.report(broken.WarningIf(r.MergesAtBoot()), r.At(claim.key, claim.kind+":"+claim.name), format, args...)
	}
	other, taken := given.holders[claim.id]
	switch {
	case claim.id < 0 || int64(claim.id) >= math.MaxUint32:
		refuse(rule.AccountInvalid, "the %s %d is out of range, so Ignition would stop; choose one from %d to %d",
			claim.key, claim.id, firstID, lastID)
	case taken && other.byDefault:
		refuse(rule.IDTaken, "the %s %s is made first and gets the %s %d, so Ignition would stop; "+
			"give %[2]s another %[3]s, or choose another here", claim.kind, other.name, claim.key, claim.id)
	case taken:
		refuse(rule.IDTaken, "the %s %s has the %s %d too, so Ignition would stop; choose another",
			claim.kind, other.name, claim.key, claim.id)
	default:
		for name, id := range shipped {
			if id == claim.id && name != claim.name && !r.removed[claim.kind+":"+name] {
				isLasting := name == "root" || name == platform.Admin
				refuse(rule.IDTaken.WarningIf(!isLasting),
					"the %s %s of %s has the %s %d, so Ignition would stop; choose one from %d on",
					claim.kind, name, r.OS.Title, claim.key, claim.id, given.next())
			}
		}
	}
}
