package system

import (
	_ "embed"
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

//go:embed accounts.sh
var accountsScript string

// accountFiles are all that a revert needs to have the old accounts. An Undo is only for homes and for owners.
var accountFiles = []string{"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow", "/etc/subuid", "/etc/subgid"}

// An accountPlan takes the accounts of a node to those of a first boot.
type accountPlan struct {
	*accounts
	wanted Wanted
	// users and groups have nil for an account that is to go.
	users  map[string]*freshUser
	groups map[string]*freshGroup
}

// accountSteps removes before it adds, so that a new account can take the ID of an old one.
func accountSteps(wanted Wanted, found *Found) []Step {
	p := accountPlan{
		accounts: &found.accounts,
		wanted:   wanted,
		users:    map[string]*freshUser{},
		groups:   map[string]*freshGroup{},
	}
	for _, name := range p.userNames {
		p.users[name] = p.freshUser(wanted, name)
	}
	for _, name := range p.groupNames {
		p.groups[name] = p.freshGroup(wanted, name)
	}

	var steps []Step
	add := func(prefix string, names []string, plan func(*Step, string)) {
		for _, name := range names {
			step := Step{Name: prefix + name, How: changed, Effect: record.Live}
			if plan(&step, name); len(step.Actions) > 0 {
				steps = append(steps, step)
			}
		}
	}
	add("user:", p.userNames, p.removeUser)
	add("group:", p.groupNames, p.removeGroup)
	add("group:", p.groupNames, p.ensureGroup)
	add("user:", p.userNames, p.ensureUser)

	if len(steps) > 0 {
		for _, path := range accountFiles {
			steps[0].Edits = append(steps[0].Edits, transaction.Edit{Path: path, Kind: transaction.Guarded})
		}
	}
	return steps
}

func accountCommand(args ...string) remote.Command { return remote.Script(accountsScript, args...) }

// do adds an action of accounts.sh, which comes before the edits since an account may be to own a file.
// The result is valid until the next call.
func (s *Step) do(args ...string) *transaction.Action {
	verb := map[string]string{missing: "add", changed: "change", unwanted: "remove"}[s.How]
	kind, name, _ := strings.Cut(s.Name, ":")
	s.Actions = append(s.Actions, transaction.Action{
		Name:  verb + " the " + kind + " " + name,
		Do:    accountCommand(args...),
		First: true,
	})
	return &s.Actions[len(s.Actions)-1]
}

func (s *Step) note(detail string) { s.Detail = strings.TrimPrefix(s.Detail+"; "+detail, "; ") }

func (p *accountPlan) removeGroup(s *Step, name string) {
	if u := p.users[name]; u != nil && u.ownGroup != nil {
		return
	}
	if p.now.groups[name] != nil && p.groups[name] == nil {
		s.How = unwanted
		s.do("remove-group", name)
	}
}

func (p *accountPlan) ensureGroup(s *Step, name string) {
	now, want := p.now.groups[name], p.groups[name]
	switch {
	case want == nil:
		return
	case now == nil:
		s.How = missing
		addGroup(s, name, want)
		now = &group{gid: want.gid, password: noPassword}
	case want.gid != "" && want.gid != now.gid:
		s.note("gid " + instead(now.gid, want.gid))
		s.do("change-group", name, "--gid", want.gid)
		var homes []string
		for _, u := range p.now.users {
			if u.group == now.gid {
				homes = append(homes, u.home)
			}
		}
		p.reown(s, ":"+now.gid, ":"+want.gid, homes...)
	}
	if want.password != "" && want.password != now.password {
		setPassword(s, "set-group-password", name, want.password)
	}
}

func addGroup(s *Step, name string, g *freshGroup) {
	args := []string{"add-group", name, "--password", noPassword}
	if g.gid != "" {
		args = append(args, "--gid", g.gid)
	}
	if g.system {
		args = append(args, "--system")
	}
	s.do(args...)
}

// setPassword keeps the hash off every command line, where Ignition has no reader to fear.
func setPassword(s *Step, verb, name, hash string) {
	if s.How == changed {
		s.note("another password")
	}
	s.do(verb, name).Do.Input = []byte(hash)
}

// reown has the config's paths and these homes follow an ID, with all that is below them.
func (p *accountPlan) reown(s *Step, from, to string, homes ...string) {
	note := transaction.Scratch + "/owners/" + s.Name
	paths := sortedSet(slices.AppendSeq(homes, maps.Keys(p.wanted.Record.Paths)))
	s.do(append([]string{"reown", note, from, to}, paths...)...).Undo = accountCommand("reown-noted", note, to, from)
}
