package compile

import (
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/compile/internal/assemble"
	"github.com/parbake/parbake/pkg/compile/internal/butane"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
	"github.com/parbake/parbake/pkg/diag"
)

// Config is the compiled config of one node or pool.
type Config struct {
	// Ignition is the config as Ignition reads it: JSON of spec 3.4.0.
	Ignition []byte
	// HoldsAuthorityKey reports whether the config gives control of the cluster: it has an
	// authority's key, or a certificate for the etcd that stores Kubernetes' secrets.
	HoldsAuthorityKey bool

	plan     *plan.Plan
	snippets []*snippet.Snippet
}

// Butane returns the config as one Butane file, which translates to the same Ignition.
func (c *Config) Butane() ([]byte, error) { return butane.Source(c.Ignition, c.plan.OS) }

// NoProxy returns the node's no_proxy variable, which is empty if it has no proxy.
func (c *Config) NoProxy() string { return strings.Join(c.plan.NoProxy, ",") }

// Effect is one of api, live, restart, reboot and reimage.
type Effect = record.Effect

// Explanation says why a file or unit exists.
type Explanation struct {
	Why string
	// Settings are the keys of the cluster file that shaped it. Node.Source gives the line of each.
	Settings []string
	// Snippets are the entries of the user's Butane files that wrote or changed it, in order.
	Snippets []diag.Position
	// Effect is the least that a change to it takes on a running node. It is empty for what has no path.
	Effect Effect
}

// Explain explains an absolute path, with units and drop-ins under /etc/systemd/system,
// or one of the names user:NAME, group:NAME and kernelArguments.
func (c *Config) Explain(path string) (Explanation, bool) {
	var e Explanation
	for _, item := range c.plan.Items {
		if item.Path == path {
			e = Explanation{Why: item.Why, Settings: item.Settings, Effect: item.Effect}
			break
		}
		if item.Kind == plan.DropIn && strings.HasPrefix(item.Path, path+".d/") {
			e.Why = "The system ships this unit, and the config only adds drop-ins to it."
		}
	}
	for _, s := range c.snippets {
		if origin := s.Origin(path); origin != nil {
			e.Snippets = append(e.Snippets, origin.At("").Pos())
		}
	}
	if e.Why == "" && len(e.Snippets) > 0 {
		e.Why = "A Butane snippet adds it."
		if strings.HasPrefix(path, "/") {
			e.Effect = assemble.SnippetEffect
		}
	}
	return e, e.Why != ""
}
