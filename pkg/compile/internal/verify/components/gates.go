package components

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/component"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
)

// gateSet is the state of a program's feature gates.
type gateSet struct {
	known map[string]component.Gate
	set   map[string]setting
	// unsure is set where the defaults may not be the table's.
	unsure bool
}

// isOff is false for a gate that the minor lacks, since a gate is removed once its feature is always on.
func (g gateSet) isOff(name string) bool {
	if s, isSet := g.set[name]; isSet {
		return !s.broken && !s.isTrue()
	}
	gate, isKnown := g.known[name]
	return isKnown && !gate.Default && !g.unsure
}

func (g gateSet) isOn(name string) bool {
	if s, isSet := g.set[name]; isSet {
		return !s.broken && s.isTrue()
	}
	return g.known[name].Default && !g.unsure
}

func (p *program) resetGates() {
	p.gates = gateSet{
		known:  component.Gates.In(p.minor),
		set:    map[string]setting{},
		unsure: p.emulatesAnotherMinor() || p.settings[gatesFlag].broken || p.isNewerThanTables(),
	}
}

// sharedGates are those of kubernetes.featureGates.
func (p *program) sharedGates() (gates []setting) {
	shared := p.cluster.Kubernetes.FeatureGates
	for _, name := range slices.Sorted(maps.Keys(shared)) {
		key := podflags.GatesKey + "." + name
		text := strconv.FormatBool(shared[name])
		gates = append(gates, setting{name: name, key: key, path: key, label: name, text: text})
	}
	return gates
}

func (p *program) checkSharedGates() {
	p.resetGates()
	for _, s := range p.sharedGates() {
		s.broken = !p.checkGate(s.label, s)
		p.gates.set[s.label] = s
	}
	p.checkGateNeeds()
}

// checkGates checks the program's own gates, which lie over the shared ones.
func (p *program) checkGates() {
	// The mistakes of the shared gates are reported once, and not for each program.
	earlier := len(p.problems)
	p.checkSharedGates()
	p.problems = p.problems[:earlier]
	for name, s := range p.gates.set {
		s.isShared = true
		p.gates.set[name] = s
	}

	for _, s := range slices.Concat(p.settings["featureGates"].items, p.settings[gatesFlag].items) {
		name := s.label
		if p.Fields == nil {
			// The control plane's programs take the name of the component in front.
			name = strings.TrimSpace(strings.TrimPrefix(name, "kube:"))
		}
		s.broken = s.broken || !p.checkGate(name, s)
		if shared, isSet := p.cluster.Kubernetes.FeatureGates[name]; isSet && !s.broken && shared != s.isTrue() {
			p.report(rule.SettingOverridden, s, "this overrides %s: %t in %s, so %s would differ from "+
				"the other components; remove one of them", name, shared, podflags.GatesKey, p.Name)
		}
		p.gates.set[name] = s
	}
	p.checkGateNeeds()
}

func (p *program) emulatesAnotherMinor() bool {
	return p.settings["--emulated-version"].isGiven() || p.settings["--min-compatibility-version"].isGiven()
}

func (p *program) checkGate(name string, s setting) (fine bool) {
	gate, isKnown := p.gates.known[name]
	switch {
	case !s.isTrue() && !s.isFalse():
		p.report(rule.SettingType, s, "%s cannot read %q as the feature gate %s, and would exit; %s",
			p.Name, s.text, name, wantBool)
	case name == "AllAlpha" || name == "AllBeta":
		p.gates.unsure = true
		return true
	case !isKnown:
		p.reportUnknownGate(name, s)
	case gate.Locked && gate.Default != s.isTrue() && !p.emulatesAnotherMinor():
		p.report(rule.LockedFeatureGate, s, "%s locks the feature gate %s to %t, and would exit; remove the gate",
			p, name, gate.Default)
	default:
		return true
	}
	return false
}

func (p *program) reportUnknownGate(name string, s setting) {
	u := unknown{what: "feature gate " + name, effect: "would exit"}
	u.first, u.last = component.Gates.Minors(name)
	u.meant = nearest(name, slices.Sorted(maps.Keys(p.gates.known)))
	if _, isSet := p.gates.set[u.meant]; !isSet {
		p.gates.set[u.meant] = setting{broken: true}
	}

	// A patch release now and then takes a gate over from a later minor, which the tables may not have yet.
	tables := component.Release(p.minor)
	isNewestMinor := tables == component.Release(p.minor+1)
	mayHaveGainedIt := tables.Before(p.release) && (u.first > p.minor || u.first == 0 && isNewestMinor)
	// A shared gate would stop every node, so that gets no benefit of the doubt.
	p.reportUnknown(rule.UnknownFeatureGate.WarningIf(mayHaveGainedIt && p.Name != everyProgram.Name), s, u)
}

// checkGateNeeds reports each gate of the user's that leaves a gate on without one that it needs.
func (p *program) checkGateNeeds() {
	lacks := map[string][]string{}
	neededBy := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(p.gates.known)) {
		for _, need := range p.gates.known[name].Needs {
			if !p.gates.isOn(name) || !p.gates.isOff(need) {
				continue
			}
			if p.gates.set[need].isSet() && !p.gates.set[need].isShared {
				neededBy[need] = append(neededBy[need], name)
			} else {
				lacks[name] = append(lacks[name], need)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.gates.set)) {
		r, s := rule.FeatureGateOff.WarningIf(p.hasOtherConfig()), p.gates.set[name]
		if s.isShared {
			continue
		}
		if needs := lacks[name]; needs != nil {
			p.report(r, s, "in %s the feature gate %s needs %s, so it would exit; set that to true as well",
				p, name, strings.Join(needs, " and "))
		} else if users := neededBy[name]; users != nil {
			p.report(r, s, "in %s the feature gate %s is needed by %s, so it would exit; "+
				"leave it on, or set that to false as well", p, name, strings.Join(users, " and "))
		}
	}
}
