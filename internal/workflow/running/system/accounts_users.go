package system

import (
	"cmp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

func homeScratch(name string) string { return transaction.Scratch + "/homes/" + name }

func (p *accountPlan) removeUser(s *Step, name string) {
	now := p.now.users[name]
	if now == nil || p.users[name] != nil {
		return
	}
	s.How = unwanted
	action := s.do("remove-user", name)
	if !p.isInUse(now.home) {
		action.Keep = accountCommand("drop-home", now.home, now.uid)
	}
	// userdel takes along a primary group of the same name.
	if g := p.now.groups[name]; g != nil && p.groups[name] != nil {
		addGroup(s, name, &freshGroup{group: *g})
		if g.password != noPassword {
			setPassword(s, "set-group-password", name, g.password)
		}
	}
}

// isInUse reports whether the wanted config has a home or a path in that directory.
func (p *accountPlan) isInUse(directory string) bool {
	isInside := func(path string) bool { return strings.HasPrefix(path+"/", strings.TrimSuffix(directory, "/")+"/") }
	for _, u := range p.users {
		if u != nil && isInside(u.home) {
			return true
		}
	}
	for path := range p.wanted.Record.Paths {
		if isInside(path) {
			return true
		}
	}
	return false
}

func (p *accountPlan) ensureUser(s *Step, name string) {
	now, want := p.now.users[name], p.users[name]
	switch {
	case want == nil:
		return
	case now == nil:
		s.How = missing
		p.addUser(s, name, want)
		now = &user{password: noPassword}
	default:
		p.changeUser(s, name, now, want)
	}
	if want.password != now.password {
		setPassword(s, "set-password", name, want.password)
	}
}

func (p *accountPlan) addUser(s *Step, name string, want *freshUser) {
	group := want.group
	if want.ownGroup != nil && p.now.groups[name] == nil {
		if want.ownGroup.gid == "" {
			group = "" // useradd makes it, with the user's ID if that is free
		} else {
			addGroup(s, name, want.ownGroup)
		}
	}
	args := []string{"add-user", name, want.home, homeScratch(name), "--password", noPassword}
	for _, flag := range [][2]string{
		{"--uid", want.uid},
		{"--comment", want.gecos},
		{"--gid", group},
		{"--groups", strings.Join(want.groups, ",")},
		{"--shell", want.shell},
	} {
		if flag[1] != "" {
			args = append(args, flag[:]...)
		}
	}
	s.do(append(args, want.flags...)...).Undo = accountCommand("drop-new-home", want.home, homeScratch(name))
}

func (p *accountPlan) changeUser(s *Step, name string, now *user, want *freshUser) {
	var flags []string
	differs := func(what, flag, from, to string) bool {
		if from != to {
			s.note(what + " " + instead(from, to))
			flags = append(flags, flag, to)
		}
		return from != to
	}
	newUID := differs("uid", "--uid", now.uid, cmp.Or(want.uid, now.uid))
	differs("name", "--comment", now.gecos, want.gecos)
	differs("shell", "--shell", now.shell, cmp.Or(want.shell, now.shell))
	differs("groups", "--groups", strings.Join(now.groups, ","), strings.Join(want.groups, ","))
	if differs("home", "--home", now.home, want.home) {
		flags = append(flags, "--move-home")
	}
	newGroup := p.gidOf(want.group) != now.group && differs("primary group", "--gid", now.group, want.group)
	if len(flags) == 0 {
		return
	}

	if newGroup && want.ownGroup != nil && p.now.groups[name] == nil {
		addGroup(s, name, want.ownGroup)
	}
	if newUID {
		p.reown(s, now.uid, want.uid, now.home)
	}
	action := s.do(append([]string{"change-user", name, now.home, homeScratch(name)}, flags...)...)
	action.Undo = accountCommand("unchange-home", now.home, homeScratch(name), want.home)

	hadOwnGroup := p.gidOf(name) == now.group && !slices.Contains(p.groupNames, name)
	if newGroup && hadOwnGroup && want.ownGroup == nil {
		s.do("remove-group", name)
	}
}

// gidOf returns the number that a group has now. It returns a number, and an unknown name, as they are.
func (p *accountPlan) gidOf(name string) string {
	if g := p.now.groups[name]; g != nil {
		return g.gid
	}
	return cmp.Or(p.gids[name], name)
}
