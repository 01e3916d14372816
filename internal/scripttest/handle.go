package scripttest

import (
	"github.com/rogpeppe/go-internal/testscript"
)

// handle runs all resets and then all handlers, and stops at the first that fails.
// To take a change back, a case first gives the node the files of the earlier config.
func (n *node) handle(ts *testscript.TestScript, negated bool, changed []string) {
	config, problems := n.current.compiler.Compile(n.current.node)
	if problems.HasErrors() {
		ts.Fatalf("%v", problems)
	}
	resets, runs := "#!/bin/bash\nset -euo pipefail\n", ""
	for _, handler := range config.Handlers(changed) {
		resets += handler.Reset
		runs += "echo " + quote("* "+handler.Name) + "\n" + handler.Run
	}
	n.writeFile(ts, "/opt/bin/handlers.sh", n.inside(resets+runs), 0o755)
	n.run(ts, negated, []string{"handlers.sh"})
}
