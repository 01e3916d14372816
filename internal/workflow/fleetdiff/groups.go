package fleetdiff

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/inspect"
)

// Group is one change, and every node that gets it.
type Group struct {
	// Change is as the first of the nodes has it.
	inspect.Change
	Nodes []string `json:"nodes"`
	// Varies is set if the other nodes have their own name or address in the changed lines.
	Varies bool `json:"varies,omitempty"`

	members []int // indexes of matches
	first   int
	edits   string
}

func (c *comparison) addToGroup(i int, change inspect.Change) {
	edits := change.Edits()
	key := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s\x00%t\x00%s", change.Name, change.Old, change.New, change.HiddenChanged, c.matches[i].anonymous(edits)))

	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groups[key]
	if g == nil {
		g = &Group{Change: change, first: i, edits: edits}
		c.groups[key] = g
	}
	g.members, g.Varies = append(g.members, i), g.Varies || g.edits != edits
	if i < g.first {
		g.Change, g.first = change, i
	}
}

// anonymous takes a node's own name and addresses out of text, so that a line which
// changes in the same way on every node is seen to be one change.
func (m match) anonymous(text string) string {
	text = replaceWord(text, m.name(), "\x00name")
	if m.before.node == nil || m.after.node == nil {
		return text
	}
	// An address that itself changes is the news, and stays.
	for _, ip := range m.after.node.IP {
		if slices.Contains(m.before.node.IP, ip) {
			text = replaceWord(text, ip.Addr.String(), "\x00address")
		}
	}
	for _, mac := range m.after.node.MAC {
		if slices.Contains(m.before.node.MAC, mac) {
			text = replaceWord(text, mac.String(), "\x00mac")
		}
	}
	return text
}

func replaceWord(text, word, with string) string {
	inWord := func(b byte) bool { return b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' }
	var out strings.Builder
	done := 0
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		start := from + at
		from = start + len(word)
		if (start == 0 || !inWord(text[start-1])) && (from == len(text) || !inWord(text[from])) {
			out.WriteString(text[done:start] + with)
			done = from
		}
	}
	return out.String() + text[done:]
}

// sortedGroups puts the changes that reach the same nodes together, the widest first.
func (c *comparison) sortedGroups() []*Group {
	groups := make([]*Group, 0, len(c.groups))
	for _, g := range c.groups {
		slices.Sort(g.members)
		for _, i := range g.members {
			g.Nodes = append(g.Nodes, c.matches[i].name())
		}
		groups = append(groups, g)
	}
	slices.SortFunc(groups, func(a, b *Group) int {
		return cmp.Or(cmp.Compare(len(b.members), len(a.members)), slices.Compare(a.members, b.members), cmp.Compare(a.Name, b.Name))
	})
	return groups
}
