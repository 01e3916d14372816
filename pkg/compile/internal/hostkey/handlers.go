package hostkey

import "github.com/parbake/parbake/pkg/compile/internal/plan"

// Handle has a daemon read the new key, as Fedora CoreOS runs one. Flatcar starts sshd for each login.
// Open sessions stay open.
func Handle(_ *plan.Plan, h *plan.Handlers) {
	h.Do("reload sshd").On(Path).At(plan.System).
		Runs("if systemctl --quiet is-active sshd.service; then systemctl reload-or-restart sshd.service; fi\n")
}
