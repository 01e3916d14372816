package mistake

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/standin"
)

// Provision has Ignition write the form's node, and runs a script in the root that it leaves. It returns what both
// have printed.
func (f Form) Provision(t *testing.T, script string, env ...string) (string, error) {
	node := f.Node(t)
	cmd := standin.Provision(t, node.Shape, node.Ignition, script)
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}
