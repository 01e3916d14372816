package fleetdiff

import (
	"fmt"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/pkg/compile"
)

// Hazard is something that a running cluster does not survive.
type Hazard struct {
	Topic string `json:"topic"`
	Old   string `json:"old,omitempty"`
	New   string `json:"new,omitempty"`
	// Message says what breaks, and what to do instead.
	Message string `json:"message"`
}

func (h Hazard) String() string {
	if h.Old == "" {
		return h.Topic + ": " + h.Message
	}
	return inspect.OneLine(fmt.Sprintf("%s changes from %s to %s: %s", h.Topic, h.Old, h.New, h.Message))
}

// hazards gives each topic once: those of the facts that change, and then what the roll-out does to etcd.
func (c *comparison) hazards() []Hazard {
	hazards := []Hazard{}
	told := map[string]bool{}
	fate := c.etcdFate()
	for _, h := range c.factHazards() {
		// The advice for a changed member list takes a member that stays.
		pointless := h.Fact == record.EtcdMembers && fate == noMemberStays
		if told[h.Topic] || pointless {
			continue
		}
		told[h.Topic] = true
		hazards = append(hazards, Hazard{Topic: h.Topic, Old: h.Old, New: h.New, Message: h.Message})
	}
	if h, ok := etcdHazards[fate]; ok {
		hazards = append(hazards, h)
	}
	return hazards
}

// factHazards asks the cluster files if there are two, and else the records of the nodes that change.
func (c *comparison) factHazards() []compile.Hazard {
	if c.bothAreClusters() {
		return compile.Hazards(compile.FactsOf(c.before.cluster), compile.FactsOf(c.after.cluster))
	}
	var hazards []compile.Hazard
	for _, o := range c.outcomes {
		hazards = append(hazards, o.hazards...)
	}
	return hazards
}
