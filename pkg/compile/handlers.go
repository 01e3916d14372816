package compile

import (
	"github.com/parbake/parbake/internal/part/handler"
	"github.com/parbake/parbake/pkg/compile/internal/dispatch"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// A Handler is what a running node does about changed paths.
type Handler = handler.Handler

// Handlers returns what a running node must do, in order, once these paths have been written or removed.
// The paths may be those of an earlier config. A unit that is only enabled or disabled counts by its path.
func (c *Config) Handlers(changed []string) []Handler { return handlersOf(c.plan, changed) }

func handlersOf(p *plan.Plan, changed []string) []Handler {
	h := &plan.Handlers{Changed: changed}
	handleNode(p, h)
	dispatch.HandleUnits(p, h)
	return dispatch.Scripts(p, h)
}
