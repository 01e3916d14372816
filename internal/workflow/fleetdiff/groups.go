package fleetdiff

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
)

// Group is one change, and every node that gets it.
type Group struct {
	// Change is as the first of the nodes has it.
	inspect.Change
	Nodes []string `json:"nodes"`
	// Varies is set if the other nodes have their own name or address in the changed lines.
	Varies bool `json:"varies,omitempty"`
	// Effect is the least that the change takes on a running node, and the harshest if that differs
	// between the nodes. It is empty if no record tells it.
	Effect record.Effect `json:"effect,omitempty"`

	// members and first are indexes of matches.
	members []int
	first   int
	// edits are the changed lines of the node that began the group.
	edits string
}

// groupKey is the same for the nodes that change alike.
type groupKey struct {
	name                         string
	oldAttributes, newAttributes string
	hiddenChanged                bool
	edits                        [sha256.Size]byte
}

func (c *comparison) addToGroup(i int, change inspect.Change, effect record.Effect) {
	edits := change.Edits()
	key := groupKey{
		name:          change.Name,
		oldAttributes: change.Old,
		newAttributes: change.New,
		hiddenChanged: change.HiddenChanged,
		edits:         sha256.Sum256([]byte(c.matches[i].anonymous(edits))),
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groups[key]
	if g == nil {
		g = &Group{Change: change, first: i, edits: edits}
		c.groups[key] = g
	}
	g.members = append(g.members, i)
	g.Varies = g.Varies || g.edits != edits
	g.Effect = record.Harsher(g.Effect, effect)
	if i < g.first {
		g.first = i
		g.Change = change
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

// replaceWord replaces word wherever no letter or digit stands next to it.
func replaceWord(text, word, with string) string {
	if word == "" {
		return text
	}
	var out strings.Builder
	copied, searched := 0, 0
	for {
		at := strings.Index(text[searched:], word)
		if at < 0 {
			return out.String() + text[copied:]
		}
		start := searched + at
		end := start + len(word)
		if !isAlphanumericAt(text, start-1) && !isAlphanumericAt(text, end) {
			out.WriteString(text[copied:start] + with)
			copied = end
		}
		searched = end
	}
}

func isAlphanumericAt(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	b := text[i]
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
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
		return cmp.Or(
			cmp.Compare(len(b.members), len(a.members)),
			slices.Compare(a.members, b.members),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return groups
}
