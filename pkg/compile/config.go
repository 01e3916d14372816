package compile

import (
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/butane"
	"github.com/parbake/parbake/pkg/compile/internal/hostkey"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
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
	rewrites []plan.Rewrite
}

// Butane returns the config as one Butane file, which translates to the same Ignition.
func (c *Config) Butane() ([]byte, error) { return butane.Source(c.Ignition, c.plan.OS) }

// HasDerivedHostKey reports whether the node shows the SSH host key that is derived from the cluster's seed.
// A pool does not, nor a node that skips users or whose snippets bring a key, nor any in a cluster without secrets.
func (c *Config) HasDerivedHostKey() bool { return c.plan.Has(hostkey.Path) }

// NoProxy returns the node's no_proxy variable, which is empty if it has no proxy.
func (c *Config) NoProxy() string { return strings.Join(c.plan.NoProxy, ",") }
