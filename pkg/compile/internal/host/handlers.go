package host

import (
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Authorities is the pattern of the site's CAs. A Go program reads the trust store once.
func Authorities(p *plan.Plan) string { return p.OS.CADir + "/parbake-*.pem" }

// Handle applies changes to the operating system.
func Handle(p *plan.Plan, h *plan.Handlers) {
	// A module brings its sysctls with it.
	modules := h.Restart("systemd-modules-load.service").On(modulesPath).At(plan.Kernel)
	h.Do("set the sysctls").On(sysctlsPath).With(modules).At(plan.Kernel).Runs(sources.Call(p, "set-sysctls"))

	// Without the unit, no boot would take a CA out of the trust store again.
	h.Restart(trustUnit).On(Authorities(p)).At(plan.System).
		Resets(plan.Command("test -e", "/etc/systemd/system/"+trustUnit) + " || " + p.OS.UpdateCA + " || true").
		CleansUp(p.OS.UpdateCA)

	var timeServices []string
	clock := h.Do("restart the time service").At(plan.System)
	for _, config := range p.OS.TimeConfigs {
		clock.On(config.Path)
		timeServices = append(timeServices, string(config.Service)+".service")
	}
	clock.Runs(sources.Call(p, "restart-time", timeServices...))

	for _, unit := range p.OS.UpdateAgents {
		h.Restart(unit).On(p.OS.NoUpdates.Path)
	}
}
