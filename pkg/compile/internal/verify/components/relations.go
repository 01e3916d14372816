package components

import (
	"fmt"

	"github.com/parbake/parbake/internal/part/component"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
)

// hasOtherConfig reports whether the kubelet also reads a file that parbake does not see, which may complete ours.
func (p *program) hasOtherConfig() bool {
	joinedByAnotherTool := !p.cluster.RunsKubeadm() && p.cluster.Flannel.Mode != cluster.FlannelDocker
	return p.Name == component.Kubelet.Name && (joinedByAnotherTool || p.settings["--config-dir"].isGiven())
}

// lacks reports whether none of the settings is given, or even attempted.
func (p *program) lacks(names ...string) bool {
	for _, name := range names {
		if s := p.settings[name]; s.isGiven() || s.broken {
			return false
		}
	}
	return true
}

// needs reports a setting that is given without another. What says which of its values is meant, if only one is.
func (p *program) needs(s setting, what, other string) {
	if s.isGiven() && !anyBroken(s) && p.lacks(other) {
		p.incomplete(s, "%s needs %s, or %s would exit; set that too", what, other, p.Name)
	}
}

func (p *program) incomplete(s setting, format string, args ...any) {
	p.report(rule.SettingIncomplete.WarningIf(p.hasOtherConfig()), s, format, args...)
}

// excludes reports a setting that is given together with another.
func (p *program) excludes(s, other setting) {
	if s.isGiven() && other.isGiven() && !anyBroken(s, other) {
		p.conflict(s, "%s would exit, since it takes either %s or %s; remove one", p.Name, s.name, other.name)
	}
}

func (p *program) conflict(s setting, format string, args ...any) {
	p.report(rule.SettingConflict.WarningIf(p.hasOtherConfig()), s, format, args...)
}

// firstSet returns the one of two settings at which their conflict is reported.
func firstSet(s, other setting) setting {
	if s.isSet() {
		return s
	}
	return other
}

// named describes a field's value in a conflict, which may be the default.
func (p *program) named(field string, value any) string {
	if s := p.settings[field]; s.isSet() {
		return s.name + " " + s.text
	}
	return fmt.Sprintf("%s, which is %v by default", field, value)
}
