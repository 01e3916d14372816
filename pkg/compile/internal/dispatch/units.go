package dispatch

import (
	"path"
	"strings"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// HandleUnits declares what follows from names and effects alone, so that a plain concern declares no handler.
//
//   - A unit restarts if its file, a drop-in, the program NAME or the file NAME.env changes, with the effect restart.
//   - An enabled unit with a milder effect is started.
//   - A unit that has left the config is stopped.
func HandleUnits(p *plan.Plan, h *plan.Handlers) {
	for _, item := range p.Items {
		switch {
		case item.Effect == plan.Restart:
			restartReader(p, h, item.Path)
		case item.Enabled && item.Effect == plan.Live:
			h.Start(path.Base(item.Path)).On(item.Path).WithoutWaiting()
		}
	}
	for _, d := range p.Downloads {
		if d.Effect != plan.Restart {
			continue
		}
		for _, program := range p.Programs(d.Download) {
			restartReader(p, h, program)
		}
	}
	for _, changed := range h.Changed {
		if dir, name := path.Split(changed); dir == entry.UnitDir && isUnit(name) && !p.Has(changed) {
			h.Restart(name).On(changed)
		}
	}
}

func restartReader(p *plan.Plan, h *plan.Handlers, file string) {
	service := strings.TrimSuffix(path.Base(file), ".env") + ".service"
	if name, isUnits := strings.CutPrefix(file, entry.UnitDir); isUnits {
		unit, _, _ := strings.Cut(name, ".d/")
		h.Restart(unit).On(file)
	} else if p.Has(entry.UnitDir + service) {
		h.Restart(service).On(file)
	}
}

// isUnit is false for a folder of drop-ins or links, and for a template.
func isUnit(name string) bool {
	switch path.Ext(name) {
	case ".service", ".socket", ".timer", ".path":
		return !strings.Contains(name, "@.")
	}
	return false
}
