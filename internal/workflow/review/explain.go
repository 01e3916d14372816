package review

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

// Explanation says why an entry of a config exists, and which lines shaped it.
type Explanation struct {
	Name     string          `json:"name"`
	Why      string          `json:"why"`
	Settings []Setting       `json:"settings"`
	Snippets []diag.Position `json:"snippets,omitempty"`
	// Effect is the least that a change to it takes on a running node.
	Effect compile.Effect `json:"effect,omitempty"`
	// Handlers are what apply runs after a change that takes no reboot, in order.
	Handlers []string `json:"handlers,omitempty"`
	// Attributes are the entry's kind, mode and owner, without its secrets.
	Attributes string `json:"-"`
}

// Setting is a key of the cluster file, with its place.
type Setting struct {
	Key string `json:"key"`
	// Default is set if the cluster file does not have the key. The position is then that of the lock's pin, if any.
	Default bool `json:"default"`
	diag.Position
}

// Explain explains the entry that name means to FindEntry, or else a program, an image or a port.
func (n *Node) Explain(name string) (Explanation, error) {
	entry, err := FindEntry(n.Config, name)
	if err != nil {
		if need, ok := n.compiled.ExplainNeed(name); ok {
			return n.explanation(need.Name, need.Kind, need.Explanation), nil
		}
		return Explanation{}, err
	}
	found, ok := n.compiled.Explain(entry.Name)
	if !ok {
		// The compiler makes no disks or file systems, and of Ignition's own settings only the version.
		found.Why = "A Butane snippet adds it."
		found.Settings = []string{"butane"}
		if entry.Kind == inspect.Ignition {
			found.Why = "Tells Ignition the spec of the config. Anything else in it comes from a Butane snippet."
		}
	}
	return n.explanation(entry.Name, entry.Redacted().Brief().Attributes(), found), nil
}

func (n *Node) explanation(name, attributes string, found compile.Explanation) Explanation {
	e := Explanation{
		Name:       name,
		Why:        found.Why,
		Effect:     found.Effect,
		Settings:   []Setting{},
		Snippets:   found.Snippets,
		Attributes: attributes,
	}
	if found.Effect != "" && record.Harsher(found.Effect, record.Restart) == record.Restart {
		for _, handler := range n.compiled.Handlers([]string{name}) {
			e.Handlers = append(e.Handlers, handler.Name)
		}
	}
	for _, key := range found.Settings {
		if s := n.locate(n.cluster.Origin(key)); !slices.Contains(e.Settings, s) {
			e.Settings = append(e.Settings, s)
		}
	}
	return e
}

func (n *Node) locate(key string) Setting {
	s := Setting{Key: key, Position: n.node.Source(key)}
	s.Default = s.Line == 0
	if component, ok := strings.CutSuffix(key, ".version"); ok && s.Default {
		s.Position = n.cluster.Lock.Source("versions." + component)
	}
	return s
}
