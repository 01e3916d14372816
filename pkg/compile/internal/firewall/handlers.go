package firewall

import (
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Handle replaces the rules in one step. Open connections stay open.
func Handle(h *plan.Handlers) {
	h.Restart("parbake-firewall.service").ByReload().Called("the firewall").On(rulesPath).At(plan.System).
		CleansUp("nft 'add table inet parbake-firewall; delete table inet parbake-firewall'")
}
