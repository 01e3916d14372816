package drift

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/parbake/parbake/internal/part/downloads"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/system"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

// A comparison holds one node against its config, once.
type comparison struct {
	*Wanted
	view
	// own is the node's record.
	own *record.Record

	// goals are by real path.
	goals map[string]goal
	steps []step
	// leftovers are the directories that go if they end up empty.
	leftovers map[string]bool
	// namesOfFiles has a path for each inode that has been compared.
	namesOfFiles map[string]string
	// installs are the downloads that the node has to make.
	installs []downloads.Line
}

// A step removes one difference.
type step struct {
	Difference
	bookkeeping bool
	// cause is what the handlers are told of, if anything.
	cause string

	fetches []remote.Command
	prepare []remote.Command
	edits   []transaction.Edit
	actions []transaction.Action
}

func compare(wanted *Wanted, found *Found) *comparison {
	return compareWith(wanted, found, system.Steps(wanted.forSystem(), found.system))
}

func compareWith(wanted *Wanted, found *Found, ofSystem []system.Step) *comparison {
	c := comparePaths(wanted, found)
	c.compareIdentity()
	for _, s := range ofSystem {
		c.steps = append(c.steps, step{
			Difference: Difference{Name: s.Name, How: How(s.How), Detail: s.Detail, Effect: s.Effect},
			prepare:    s.Prepare,
			edits:      s.Edits,
			actions:    s.Actions,
		})
	}
	for i := range c.steps {
		d := &c.steps[i].Difference
		d.Name, d.Detail = printable(d.Name), printable(d.Detail)
		if found.FromMemory && d.Effect == record.Reboot {
			d.Effect = record.Reimage
		}
	}
	return c
}

// comparePaths asks the view for all that it needs, even where the answers so far make that look needless.
// Each question that it holds back costs Inspect another command.
func comparePaths(wanted *Wanted, found *Found) *comparison {
	c := &comparison{
		Wanted:    wanted,
		view:      view{answers: found.answers, open: map[question]bool{}},
		own:       found.Record,
		goals:     map[string]goal{},
		leftovers: map[string]bool{},

		namesOfFiles: map[string]string{},
	}
	c.aimAtEntries()
	c.aimAtUnitLinks()
	c.aimAtKeys()
	programs := c.comparePrograms()
	c.aimAtDisowned(programs)

	// A hard link comes after its file, since it must follow when that is replaced.
	for _, hard := range []bool{false, true} {
		for _, at := range sortedKeys(c.goals) {
			if g := c.goals[at]; (g.kind == hardLink) == hard {
				c.hold(at, g)
			}
		}
	}
	return c
}

// hasThisConfig reports whether whatever differs was done by hand.
func (c *comparison) hasThisConfig() bool { return c.own.Digest == c.Record.Digest }

// listedPaths returns those of the node's own record, and then those of the config's.
func (c *comparison) listedPaths() []string {
	return append(sortedKeys(c.own.Paths), sortedKeys(c.Record.Paths)...)
}

// effectOf returns what it takes to change a path that a record lists.
func (c *comparison) effectOf(listed string) record.Effect {
	if listed == record.Path && c.own.Digest == "" {
		return record.Reboot // the first release ran other units, of which no handler knows
	}
	effect := cmp.Or(c.Record.Paths[listed], c.own.Paths[listed], record.Live)
	if effect == record.Reimage && c.hasThisConfig() {
		return record.Reboot // the node was imaged with this very value
	}
	return effect
}

// refuse notes a difference that only a first boot removes.
func (c *comparison) refuse(name string, how How, detail string) {
	d := Difference{Name: name, How: how, Detail: detail, Effect: record.Reimage}
	c.steps = append(c.steps, step{Difference: d})
}

func (c *comparison) compareIdentity() {
	check := func(name, has, wants string) {
		// The made-up record of the first release may not know.
		if has != "" && wants != "" && has != wants {
			c.refuse(name, Changed, has+", not "+wants)
		}
	}
	title := func(r *record.Record) string {
		if r.Pool && r.Name != "" {
			return "pool " + r.Name
		}
		return r.Name
	}
	check("name", title(c.own), title(c.Record))
	check("roles", strings.Join(c.own.Roles, ","), strings.Join(c.Record.Roles, ","))
	check(string(record.EtcdAddress), c.own.Facts[record.EtcdAddress], c.Record.Facts[record.EtcdAddress])
}

// printable keeps a node's own text from acting on a terminal.
func printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
