package components

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/component"
	"github.com/parbake/parbake/internal/part/rule"
)

const admissionConfigFlag = "admission-control-config-file"

// configuredPlugins do not start without a configuration.
var configuredPlugins = []string{"EventRateLimit", "ImagePolicyWebhook"}

func checkAdmission(p *program) {
	enabled, disabled := p.settings["--enable-admission-plugins"], p.settings["--disable-admission-plugins"]
	checkPluginNames(p, slices.Concat(enabled.items, disabled.items))

	for _, plugin := range enabled.items {
		if slices.Contains(configuredPlugins, plugin.text) && p.lacks("--"+admissionConfigFlag) {
			p.report(rule.AdmissionPluginConfig, plugin, "%s has no configuration, so %s would exit; "+
				"list an AdmissionConfiguration in kubernetes.files.apiServer, and name it in %s",
				plugin.text, p.Name, admissionConfigFlag)
		}
	}
	for _, plugin := range disabled.items {
		if enabled.item(plugin.text).isSet() {
			p.conflict(plugin, "%s is both enabled and disabled, so %s would exit; remove it from one list",
				plugin.text, p.Name)
		} else if plugin.text == "NodeRestriction" && !enabled.isSet() && !enabled.broken {
			p.conflict(plugin, "kubeadm enables %s, so %s would exit; also set enable-admission-plugins, without it",
				plugin.text, p.Name)
		}
	}
	if legacy := p.settings["--admission-control"]; legacy.isSet() {
		p.conflict(legacy, "%s would exit, since kubeadm gives it --enable-admission-plugins, which excludes %s; "+
			"list the plugins in enable-admission-plugins", p.Name, legacy.name)
	}
}

func checkPluginNames(p *program, plugins []setting) {
	if plugins == nil {
		return
	}
	known := slices.Sorted(maps.Keys(component.AdmissionPlugins.In(p.minor)))
	for _, plugin := range plugins {
		if slices.Contains(known, plugin.text) {
			continue
		}
		u := unknown{what: "admission plugin " + strconv.Quote(plugin.text), effect: "would exit"}
		u.first, u.last = component.AdmissionPlugins.Minors(plugin.text)
		if name := strings.TrimSpace(plugin.text); name != plugin.text && slices.Contains(known, name) {
			u.meant = name + ", without the space"
		} else {
			u.meant = nearest(plugin.text, known)
		}
		p.reportUnknown(rule.UnknownAdmissionPlugin, plugin, u)
	}
}
