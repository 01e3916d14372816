package roster

import (
	"bytes"
	"net/netip"
	"slices"
	"time"

	"github.com/parbake/parbake/internal/workflow/netboot"
)

// A Step is how far a machine has come.
type Step string

// The steps of a boot, in order.
const (
	StepWaiting   Step = "waiting"
	StepDHCP      Step = "dhcp"
	StepIPXE      Step = "ipxe"
	StepScript    Step = "script"
	StepKernel    Step = "kernel"
	StepInitrd    Step = "initrd"
	StepRootfs    Step = "rootfs"
	StepConfig    Step = "config"
	StepInstalled Step = "installed"
	StepDisk      Step = "disk"
)

// The ways in which a boot does not go ahead.
const (
	StepUnknown Step = "unknown"
	StepRefused Step = "refused"
	StepFailed  Step = "failed"
)

// An Event says that a machine has reached a step. It holds no secret.
type Event struct {
	Time   time.Time   `json:"time,omitzero"`
	Node   string      `json:"node,omitzero"`
	MAC    netboot.MAC `json:"mac"`
	IP     netip.Addr  `json:"ip,omitzero"`
	Step   Step        `json:"step"`
	Detail string      `json:"detail,omitzero"`
}

const (
	// Firmware repeats itself. The same event is reported once in this time.
	quietTime = 30 * time.Second
	// MACs cost a sender nothing, so only this many unknown ones are followed.
	maxStrangers = 4096
)

type progress struct {
	report          func(Event)
	last            map[netboot.MAC]Event
	strangers       int
	toInstall, done int
}

// Note reports that a client has reached a step.
func (r *Roster) Note(c Client, node string, step Step, detail string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.note(c, node, step, detail)
}

func (r *Roster) note(c Client, node string, step Step, detail string) {
	event := Event{Time: time.Now(), Node: node, MAC: c.MAC, IP: c.IP, Step: step, Detail: detail}
	last, seen := r.last[c.MAC]
	if !seen && r.byMAC[c.MAC] == nil && r.leftOut[c.MAC] == "" && r.installed[c.MAC] == "" {
		if r.strangers == maxStrangers {
			return
		}
		r.strangers++
		if r.strangers == maxStrangers {
			event.Detail += " (further unknown machines are not shown)"
		}
	}
	if seen && last.Step == step && last.Detail == detail && event.Time.Sub(last.Time) < quietTime {
		return
	}
	r.last[c.MAC] = event
	r.report(event)
}

// Summary returns the last step of each machine, and then the unknown
// machines that were turned away.
func (r *Roster) Summary() []Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	var machines, strangers []Event
	for _, m := range r.machines {
		latest := Event{Node: m.target.Name, MAC: m.mac, Step: StepWaiting}
		if m.installed {
			latest.Step = StepInstalled
		}
		for _, mac := range m.macs {
			if event := r.last[mac]; event.Time.After(latest.Time) {
				latest = event
			}
		}
		machines = append(machines, latest)
	}
	for _, event := range r.last {
		if event.Step == StepUnknown {
			strangers = append(strangers, event)
		}
	}
	slices.SortFunc(strangers, func(a, b Event) int { return bytes.Compare(a.MAC[:], b.MAC[:]) })
	return append(machines, strangers...)
}
