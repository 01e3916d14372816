package compile

import (
	"strings"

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

// Explanation says why a file or unit exists.
type Explanation struct {
	Why string
	// Settings are the keys of the cluster file that shaped it. Node.Source gives the line of each.
	Settings []string
	// Snippets are the entries of the user's Butane files that wrote or changed it, in order.
	Snippets []diag.Position
}

// Explain explains an absolute path, with units and drop-ins under /etc/systemd/system,
// or one of the names user:NAME, group:NAME and kernelArguments.
func (c *Config) Explain(path string) (Explanation, bool) {
	var e Explanation
	switch {
	case path == "user:core" && len(c.plan.SSHKeys) > 0:
		e = Explanation{Why: "Lets the holders of these keys log in.", Settings: []string{"sshKeys"}}
	case (path == "user:kube" || path == "group:kube-cert") && c.plan.KubeAccount:
		e = Explanation{Why: "Owns Kubernetes' directories, as on a Kubespray node.", Settings: []string{"os", "roles"}}
	case path == "kernelArguments" && len(c.plan.KernelArguments) > 0:
		e = Explanation{Why: "Ignition adds these to the boot loader, and reboots once.", Settings: []string{"host.kernelArguments"}}
	}
	for _, item := range c.plan.Items {
		if item.Path == path {
			e.Why, e.Settings = item.Why, item.Settings
			break
		}
		if item.Kind == plan.DropIn && strings.HasPrefix(item.Path, path+".d/") {
			e.Why = "The system ships this unit, and the config only adds drop-ins to it."
		}
	}
	for _, s := range c.snippets {
		if origin := s.Origin(path); origin != nil {
			e.Snippets = append(e.Snippets, origin.Pos())
		}
	}
	if e.Why == "" && len(e.Snippets) > 0 {
		e.Why = "A Butane snippet adds it."
	}
	return e, e.Why != ""
}
