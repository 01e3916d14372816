package plan

import (
	"path"
	"slices"
)

// Stage is a handler's place in the one order that all follow. Within a stage they run as they were declared.
type Stage uint8

// The stages, in order. Services is that of a handler that names none.
const (
	// Kernel is for modules and sysctls.
	Kernel Stage = iota + 1
	// System is for what the services below build on, such as the trust store, the clock and the firewall.
	System
	// Links is for the network manager.
	Links
	Resolver
	// Handover gives up the floating address, before what serves it stops.
	Handover
	Etcd
	Overlay
	Runtime
	Images
	// APIServer comes before Kubelet, since a kubelet that starts asks it for new tokens for all its pods.
	APIServer
	Kubelet
	Pods
	Services
)

// A Verb is what a handler asks of systemd.
type Verb string

// The verbs, as systemctl spells them.
const (
	StartUnit   Verb = "start"
	RestartUnit Verb = "restart"
	ReloadUnit  Verb = "reload-or-restart"
)

// A Handler is one thing that a running node does about changed paths.
//
// It also takes a change back, and then finds the files of the earlier config. So its scripts decide by what
// they find on the node, and can be run twice.
type Handler struct {
	// Name is a phrase such as "set the sysctls". For a unit it is what follows the verb, such as "the kubelet".
	Name  string
	Stage Stage
	// Unit is brought to the state that its files ask for. One that is gone or disabled is stopped.
	Unit string
	Verb Verb
	// NoWait is set if the unit's start waits for other nodes.
	NoWait bool
	// Reset and Run are the scripts of handler.Handler. Run comes after the unit's restart.
	Reset, Run string
	// Cleanup runs if the unit is gone.
	Cleanup string

	patterns []string
	causes   []*Handler
	isDue    bool
}

// Handlers are those of one node, for one change. A concern declares all that it has, and those that are due run.
type Handlers struct {
	// Changed are the paths that were written or removed. They may be those of an earlier config.
	Changed []string
	All     []*Handler
}

// Do returns the handler of that name, which it adds if it is new. So do Restart and Start for a unit.
func (h *Handlers) Do(name string) *Handler {
	return h.find(Handler{Name: name}, func(known *Handler) bool { return known.Unit == "" && known.Name == name })
}

// Restart returns the handler that restarts a unit. Any concern may give it a further reason, and it runs once.
func (h *Handlers) Restart(unit string) *Handler {
	return h.find(Handler{Name: unit, Unit: unit, Verb: RestartUnit}, func(known *Handler) bool {
		return known.Unit == unit && known.Verb != StartUnit
	})
}

// Start returns the handler that starts a unit, unless it runs.
func (h *Handlers) Start(unit string) *Handler {
	return h.find(Handler{Name: unit, Unit: unit, Verb: StartUnit}, func(known *Handler) bool {
		return known.Unit == unit && known.Verb == StartUnit
	})
}

func (h *Handlers) find(fresh Handler, is func(*Handler) bool) *Handler {
	if i := slices.IndexFunc(h.All, is); i >= 0 {
		return h.All[i]
	}
	fresh.Stage = Services
	h.All = append(h.All, &fresh)
	return &fresh
}

// Saw reports whether a changed path matches one of the patterns.
func (h *Handlers) Saw(patterns ...string) bool {
	return slices.ContainsFunc(h.Changed, func(changed string) bool { return Matches(changed, patterns...) })
}

// IsDue reports whether a handler is to run.
func (h *Handlers) IsDue(handler *Handler) bool {
	return handler.isDue || h.Saw(handler.patterns...) || slices.ContainsFunc(handler.causes, h.IsDue)
}

// Matches reports whether a path, or a folder above it, is one of the patterns or fits it as in path.Match.
func Matches(file string, patterns ...string) bool {
	for ; len(file) > 1; file = path.Dir(file) {
		for _, pattern := range patterns {
			if fits, _ := path.Match(pattern, file); fits || pattern == file {
				return true
			}
		}
	}
	return false
}

// On has the handler run when a path changes that Matches the patterns.
func (h *Handler) On(patterns ...string) *Handler {
	h.patterns = append(h.patterns, patterns...)
	return h
}

// If has the handler run for a reason that no pattern can give.
func (h *Handler) If(isDue bool) *Handler {
	h.isDue = h.isDue || isDue
	return h
}

// With has the handler run whenever one of the others does. The stages decide which comes first.
func (h *Handler) With(others ...*Handler) *Handler {
	h.causes = append(h.causes, others...)
	return h
}

// At gives the handler its stage.
func (h *Handler) At(stage Stage) *Handler {
	h.Stage = stage
	return h
}

// Called gives a unit a plainer name for a plan.
func (h *Handler) Called(name string) *Handler {
	h.Name = name
	return h
}

// ByReload has the unit reloaded instead, if it runs.
func (h *Handler) ByReload() *Handler {
	h.Verb = ReloadUnit
	return h
}

// WithoutWaiting goes on before the unit has started.
func (h *Handler) WithoutWaiting() *Handler {
	h.NoWait = true
	return h
}

// Runs gives the handler its script.
func (h *Handler) Runs(script string) *Handler {
	h.Run = script
	return h
}

// Resets adds a line to the script that drops what the node has made from the changed paths.
func (h *Handler) Resets(script string) *Handler {
	h.Reset += script + "\n"
	return h
}

// CleansUp gives the script that removes what a unit leaves behind, once the unit is gone.
func (h *Handler) CleansUp(script string) *Handler {
	h.Cleanup = script
	return h
}
