package system

import (
	"cmp"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"

	"github.com/parbake/parbake/internal/part/record"
)

// noPassword is what Ignition gives an account that has none.
const noPassword = "*"

type user struct {
	uid, gecos, home, shell, password string
	// group is its primary group, by name or by number.
	group string
	// groups are the others, sorted.
	groups []string
}

type group struct{ gid, password string }

// A database holds the accounts of one /etc. Those under /usr cannot be changed, not even by Ignition.
type database struct {
	users  map[string]*user
	groups map[string]*group
}

// accounts are what decides about the users and groups that the node's own config or the wanted one names.
type accounts struct {
	userNames, groupNames []string
	now, shipped          database
	// defaults are those of useradd, as Ignition meets them.
	defaults map[string]string
	// gids has the primary groups that the wanted config names, as the name service knows them.
	gids map[string]string
}

// askAboutAccounts asks nothing if both configs give only core its SSH keys, as most do.
func askAboutAccounts(q *questions, wanted Wanted, found *Found) {
	want, _ := record.SetupOf(wanted.Config)
	a := &found.accounts
	a.userNames = union(want.Users, found.own.Users)
	a.groupNames = union(want.Groups, found.own.Groups)
	if len(a.userNames)+len(a.groupNames) == 0 {
		return
	}
	pristine := wanted.os().PristineEtc
	a.now = a.askAbout(q, "/etc")
	a.shipped = a.askAbout(q, pristine)
	q.ask("file", pristine+"/default/useradd", func(text string) { a.defaults = parseSettings(text) })

	a.gids = map[string]string{}
	for _, u := range wanted.Config.Passwd.Users {
		if util.NotEmpty(u.PrimaryGroup) {
			q.ask("group", *u.PrimaryGroup, a.readGID)
		}
	}
}

func (a *accounts) readGID(line string) {
	for _, fields := range rows(line, groupFields) {
		a.gids[fields[0]] = fields[2]
	}
}

// union keeps the order of the first list, in which a first boot hands out IDs.
func union(first, second []string) []string {
	names := slices.Clone(first)
	for _, name := range second {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

const (
	passwdFields = 7
	groupFields  = 4
)

// askAbout returns a database that the answers fill.
func (a *accounts) askAbout(q *questions, etc string) database {
	db := database{users: map[string]*user{}, groups: map[string]*group{}}
	q.ask("file", etc+"/passwd", db.readPasswd)
	q.ask("file", etc+"/group", db.readGroup)
	for _, name := range a.userNames {
		q.ask("password", etc+"/shadow:"+name, func(hash string) { cmp.Or(db.users[name], &user{}).password = hash })
	}
	for _, name := range a.groupNames {
		q.ask("password", etc+"/gshadow:"+name, func(hash string) { cmp.Or(db.groups[name], &group{}).password = hash })
	}
	return db
}

func (db database) readPasswd(text string) {
	for _, f := range rows(text, passwdFields) {
		db.users[f[0]] = &user{uid: f[2], group: f[3], gecos: f[4], home: f[5], shell: f[6]}
	}
}

func (db database) readGroup(text string) {
	for _, fields := range rows(text, groupFields) {
		db.groups[fields[0]] = &group{gid: fields[2]}
		for member := range strings.SplitSeq(fields[3], ",") {
			if u := db.users[member]; u != nil {
				u.groups = sortedSet(append(u.groups, fields[0]))
			}
		}
	}
}

// rows skips a damaged line, as the C library does.
func rows(text string, width int) (all [][]string) {
	for line := range strings.SplitSeq(text, "\n") {
		if fields := strings.Split(line, ":"); len(fields) == width {
			all = append(all, fields)
		}
	}
	return all
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
