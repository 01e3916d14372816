package containers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/containerd/config"
)

const (
	runc             = "runc"
	runcType         = "io.containerd.runc.v2"
	linuxRuntimeType = "io.containerd.runtime.v1.linux"
)

var (
	runtimes           = config.CRI("containerd", "runtimes", config.Any)
	defaultRuntimeName = config.CRI("containerd", "default_runtime_name")
	// legacyDefaultType makes a runtime of its own the default, in containerd 1.7.
	legacyDefaultType = config.CRI("containerd", "default_runtime", "runtime_type")
)

func runtimeKey(name string, parts ...string) config.Key {
	return config.CRI("containerd", "runtimes", name).Child(parts...)
}

// A runtime is one that pods can ask for.
type runtime struct {
	name string
	// header is the line at which a file first names it. It is zero for the built-in runc.
	header config.Placed
}

func (d daemon) checkRuntimes() {
	if s, _ := d.get(legacyDefaultType); d.set.Containerd1 && s.Value != nil && s.Value != "" {
		return
	}
	defined, chosen := d.runtimes(), d.defaultRuntime()
	if !slices.ContainsFunc(defined, func(r runtime) bool { return r.name == chosen }) {
		d.reportUndefinedDefault(chosen, defined)
		return
	}
	for _, r := range defined {
		switch d.typeOf(r.name) {
		case "":
			s, isSet := d.get(runtimeKey(r.name, "runtime_type"))
			if !isSet {
				s = r.header
			}
			d.Report(rule.ContainerdRuntime.WarningIf(r.name != chosen || d.mayBeMended()), d.at(s),
				"the runtime %q has no runtime_type, so its pods would not start; add one, like runtime_type = %q",
				r.name, runcType)
		case runcType:
			d.checkCgroupDriver(r)
		}
	}
}

// runtimes has the built-in runc, except that containerd 1.7 drops it as soon as a file defines any.
func (d daemon) runtimes() (defined []runtime) {
	has := func(name string) bool {
		return slices.ContainsFunc(defined, func(r runtime) bool { return r.name == name })
	}
	for _, s := range d.settings {
		if s.Name.Under(runtimes) && !has(s.Name[len(runtimes)-1]) {
			s.Line = s.TableLine
			defined = append(defined, runtime{name: s.Name[len(runtimes)-1], header: s})
		}
	}
	if len(defined) == 0 || !d.set.Containerd1 && !has(runc) {
		defined = append(defined, runtime{name: runc})
	}
	return defined
}

func (d daemon) defaultRuntime() string {
	if s, isSet := d.get(defaultRuntimeName); isSet {
		name, _ := s.Value.(string)
		return name
	}
	return runc
}

func (d daemon) typeOf(name string) string {
	if s, isSet := d.get(runtimeKey(name, "runtime_type")); isSet {
		runtimeType, _ := s.Value.(string)
		return runtimeType
	}
	if _, anyIsDefined := d.first(runtimes); name == runc && (!d.set.Containerd1 || !anyIsDefined) {
		return runcType
	}
	return ""
}

func (d daemon) reportUndefinedDefault(chosen string, defined []runtime) {
	var names []string
	for _, r := range defined {
		names = append(names, r.name)
	}
	s, isSet := d.get(defaultRuntimeName)
	if !isSet {
		s = defined[0].header
	}
	d.Report(rule.ContainerdRuntime.WarningIf(d.mayBeMended()), d.at(s),
		"the default runtime %q is not defined, so containerd's CRI plugin would not load; "+
			"define it, or set default_runtime_name to one of: %s", chosen, strings.Join(names, ", "))
}

func (d daemon) checkCgroupDriver(r runtime) {
	if driver, _ := d.kubeletSetting("cgroupDriver", "cgroup-driver"); driver == "cgroupfs" {
		return
	}
	name := runtimeKey(r.name, "options", "SystemdCgroup")
	s, isSet := d.get(name)
	if s.Value == true {
		return
	}
	if !isSet {
		s = r.header
	}
	version, _ := cmp.Or(s.Source, d.set.Main()).Version()
	d.Report(rule.ContainerdCgroupDriver, d.at(s),
		"the runtime %q would use the cgroupfs driver, and the kubelet is set up for systemd's; set %s = true",
		r.name, name.In(version))
}
