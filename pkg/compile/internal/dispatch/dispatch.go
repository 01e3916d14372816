// Package dispatch turns the handlers that concerns declare into the scripts that a running node runs.
package dispatch

import (
	"cmp"
	"embed"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/handler"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

//go:embed *.sh
var files embed.FS

var sources = plan.Embedded(files)

// Scripts returns those of the handlers that are due, in order.
func Scripts(p *plan.Plan, h *plan.Handlers) []handler.Handler {
	var scripts []handler.Handler
	if h.Saw(entry.UnitDir + "*") {
		scripts = append(scripts, handler.Handler{Name: "read the units again", Run: "systemctl daemon-reload\n"})
	}
	for _, batch := range inBatches(due(h)) {
		scripts = append(scripts, script(p, h, batch))
	}
	return scripts
}

func due(h *plan.Handlers) []*plan.Handler {
	all := slices.DeleteFunc(slices.Clone(h.All), func(one *plan.Handler) bool { return !h.IsDue(one) })
	restarted := map[string]bool{}
	for _, one := range all {
		if one.Verb != plan.StartUnit {
			restarted[one.Unit] = true
		}
	}
	all = slices.DeleteFunc(all, func(one *plan.Handler) bool {
		return one.Verb == plan.StartUnit && restarted[one.Unit]
	})
	slices.SortStableFunc(all, func(a, b *plan.Handler) int { return cmp.Compare(a.Stage, b.Stage) })
	return all
}

// inBatches gives the units of a stage to systemd together. It then orders them itself,
// and restarts only once a unit that requires another of them.
func inBatches(handlers []*plan.Handler) (batches [][]*plan.Handler) {
	for _, next := range handlers {
		i := slices.IndexFunc(batches, func(batch []*plan.Handler) bool {
			first := batch[0]
			isSameCall := next.Verb == first.Verb && next.NoWait == first.NoWait
			return next.Unit != "" && next.Stage == first.Stage && isSameCall
		})
		if i < 0 {
			batches = append(batches, []*plan.Handler{next})
		} else {
			batches[i] = append(batches[i], next)
		}
	}
	return batches
}

func script(p *plan.Plan, h *plan.Handlers, batch []*plan.Handler) handler.Handler {
	first := batch[0]
	if first.Unit == "" {
		return handler.Handler{Name: first.Name, Reset: first.Reset, Run: first.Run}
	}
	arguments := []string{string(first.Verb)}
	if first.NoWait {
		arguments = []string{"--no-block", string(first.Verb)}
	}
	var reset, afterwards strings.Builder
	for _, one := range batch {
		arguments = append(arguments, one.Unit)
		reset.WriteString(one.Reset)
		if one.Cleanup != "" {
			isGone := plan.Command("test ! -e", entry.UnitDir+one.Unit)
			afterwards.WriteString("if " + isGone + "; then\n" + one.Cleanup + "\nfi\n")
		}
		afterwards.WriteString(one.Run)
	}
	return handler.Handler{
		Name:  phrase(p, h, batch),
		Reset: reset.String(),
		Run:   sources.Call(p, "converge-units", arguments...) + afterwards.String(),
	}
}

// phrase names a batch, as in "restart containerd and Docker, and stop agent.service".
func phrase(p *plan.Plan, h *plan.Handlers, batch []*plan.Handler) string {
	var kept, gone []string
	for _, one := range batch {
		if file := entry.UnitDir + one.Unit; h.Saw(file) && !p.Has(file) {
			gone = append(gone, one.Name)
		} else {
			kept = append(kept, one.Name)
		}
	}
	var parts []string
	if kept != nil {
		verb, _, _ := strings.Cut(string(batch[0].Verb), "-")
		parts = append(parts, verb+" "+list(kept))
	}
	if gone != nil {
		parts = append(parts, "stop "+list(gone))
	}
	return strings.Join(parts, ", and ")
}

func list(names []string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
