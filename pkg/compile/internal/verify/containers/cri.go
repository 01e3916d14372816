package containers

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/containerd/config"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
)

// checkCRI holds the settings of all the files together against what the kubelet needs.
// What seems to be missing may be there under a wrong key, so it is looked for only if the keys are sound.
func (d daemon) checkCRI(keysAreSound bool) {
	if !d.checkCRIIsOn() || !d.checkConflicts() {
		return
	}
	d.checkSocket()
	if keysAreSound {
		d.checkRuntimes()
		d.checkRegistrySettings()
	}
}

func (d daemon) checkCRIIsOn() bool {
	needed := []string{config.CRIPlugin, config.RuntimePlugin, config.ImagesPlugin}
	if d.set.Containerd1 {
		needed = needed[:1]
	}
	for _, s := range d.settings {
		if !s.Name.Is(config.DisabledPlugins) {
			continue
		}
		if slices.ContainsFunc(s.Plugins(), func(plugin string) bool { return slices.Contains(needed, plugin) }) {
			_, hasOtherRuntime := d.kubeletSetting("containerRuntimeEndpoint", "container-runtime-endpoint")
			d.Report(rule.ContainerdCRIOff.WarningIf(d.MergesAtBoot() || hasOtherRuntime), d.at(s),
				"this disables containerd's CRI plugin, so the kubelet would find no runtime; take it off the list")
			return false
		}
	}
	return true
}

var (
	systemdCgroupOfVersion1 = config.CRI("systemd_cgroup")
	grpcAddress             = config.Key{"grpc", "address"}
)

// checkConflicts reports whether the CRI plugin accepts its settings.
func (d daemon) checkConflicts() bool {
	conflict := rule.ContainerdConflict.WarningIf(d.mayBeMended())
	const effect = ", so its CRI plugin would not load; "
	hostsDir, _ := d.get(config.ConfigPath)
	hasHostsDir := hostsDir.Value != nil && hostsDir.Value != ""

	if mirror, found := d.first(config.Mirrors); found && hasHostsDir {
		mirror.Line = mirror.TableLine
		d.Report(conflict, d.at(mirror), "containerd refuses registry.mirrors beside config_path"+effect+
			"give the mirror in artifacts.registries of the cluster file")
		return false
	}
	if !d.set.Containerd1 {
		return true
	}
	if tls, found := d.first(config.RegistryTLS); found && hasHostsDir {
		tls.Line = tls.TableLine
		d.Report(conflict, d.at(tls), "containerd 1.7 refuses a registry's tls beside config_path"+effect+
			"give the CA in artifacts.registries of the cluster file")
		return false
	}
	if s, _ := d.get(systemdCgroupOfVersion1); s.Value == true && d.typeOf(d.defaultRuntime()) != linuxRuntimeType {
		d.Report(conflict, d.at(s), "containerd 1.7 refuses systemd_cgroup for runc"+effect+
			"remove it, since SystemdCgroup among the runtime's options has taken its place")
		return false
	}
	return true
}

func (d daemon) checkSocket() {
	s, _ := d.get(grpcAddress)
	address, _ := s.Value.(string)
	if _, isSet := d.kubeletSetting("containerRuntimeEndpoint", "container-runtime-endpoint"); isSet || address == "" {
		return
	}
	// /var/run is a link to /run.
	if "unix://"+strings.TrimPrefix(path.Clean(address), "/var") != kube.RuntimeEndpoint {
		d.Report(rule.ContainerdSocket, d.at(s), "containerd would listen at %s, and the kubelet looks for it at %s; "+
			"remove this, or set kubernetes.kubelet.containerRuntimeEndpoint", address, kube.RuntimeEndpoint)
	}
}

// kubeletSetting returns what the cluster file gives the kubelet as a flag, or else as a field.
func (d daemon) kubeletSetting(field, flag string) (value any, isSet bool) {
	if value, isSet := d.Node.Kubelet().Flags[flag]; isSet {
		return value, true
	}
	value, isSet = d.Node.Kubelet().Fields[field]
	return value, isSet
}
