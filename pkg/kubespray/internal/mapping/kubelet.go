package mapping

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/draft"
	"github.com/parbake/parbake/pkg/kubespray/internal/inventory"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

var kubeletOptions = []option{
	{"tls_min_version", kubelet + ".tlsMinVersion", asText},
	{"tls_cipher_suites", kubelet + ".tlsCipherSuites", asList},
	{"kube_cpu_reserved", kubelet + ".kubeReserved.cpu", asText},
	{"kube_memory_reserved", kubelet + ".kubeReserved.memory", asText},
	{"kube_ephemeral_storage_reserved", kubelet + ".kubeReserved.ephemeral-storage", asText},
	{"kube_pid_reserved", kubelet + ".kubeReserved.pid", asText},
	{"system_cpu_reserved", kubelet + ".systemReserved.cpu", asText},
	{"system_memory_reserved", kubelet + ".systemReserved.memory", asText},
	{"system_ephemeral_storage_reserved", kubelet + ".systemReserved.ephemeral-storage", asText},
	{"system_pid_reserved", kubelet + ".systemReserved.pid", asText},
	{"eviction_hard", kubelet + ".evictionHard", asDict},
	{"kube_read_only_port", kubelet + ".readOnlyPort", asNumber},
	{"kubelet_pod_pids_limit", kubelet + ".podPidsLimit", asNumber},
	{"kubelet_status_update_frequency", kubelet + ".nodeStatusUpdateFrequency", asText},
	{"kubelet_logfiles_max_nr", kubelet + ".containerLogMaxFiles", asNumber},
	{"kubelet_logfiles_max_size", kubelet + ".containerLogMaxSize", asText},
	{"kubelet_image_gc_high_threshold", kubelet + ".imageGCHighThresholdPercent", asNumber},
	{"kubelet_image_gc_low_threshold", kubelet + ".imageGCLowThresholdPercent", asNumber},
	{"kubelet_event_record_qps", kubelet + ".eventRecordQPS", asNumber},
	{"kubelet_seccomp_default", kubelet + ".seccompDefault", asFlag},
	{"kubelet_topology_manager_policy", kubelet + ".topologyManagerPolicy", asText},
	{"kubelet_topology_manager_scope", kubelet + ".topologyManagerScope", asText},
}

// kubeletSettings go to the top of the file if all hosts agree on them, and otherwise to each node.
func (m *Mapper) kubeletSettings() {
	sections := m.kubeletSections()
	if !slices.ContainsFunc(sections, func(s *section) bool { return m.differsBetweenKubelets(s.names[0]) }) {
		for _, s := range sections {
			m.add(s.convert(inputs{m.get(s.names[0])})...)
		}
		return
	}
	for i, n := range m.members {
		m.addToNode(m.Draft.Nodes[i], n, sections)
	}
}

// kubeletSections are in the order of Kubespray's template, in which the later of two equal keys wins.
func (m *Mapper) kubeletSections() (sections []*section) {
	add := func(name string, convert func(*vars.Value) []*draft.Setting) {
		sections = append(sections, &section{
			names:          []string{name},
			onlyKubernetes: true,
			convert:        func(in inputs) []*draft.Setting { return convert(in[0]) },
		})
	}
	addIfDefined := func(name string, convert func(*vars.Value) []*draft.Setting) {
		if m.resolver.Defined(name) {
			add(name, convert)
		}
	}
	addIfDefined("kubelet_max_pods", func(v *vars.Value) []*draft.Setting {
		return present(m.settingUnless(110, "kubernetes.maxPods", m.number(v), v))
	})
	for _, o := range kubeletOptions {
		addIfDefined(o.variable, func(v *vars.Value) []*draft.Setting { return present(m.optionSetting(o, v)) })
	}
	if !m.gatesAreCommon() {
		add(kubeletGates, func(v *vars.Value) []*draft.Setting {
			return m.gateSettings(kubelet+".featureGates", m.gatesOf(v))
		})
	}
	addIfDefined("kubelet_config_extra_args", func(v *vars.Value) []*draft.Setting {
		return m.entrySettings(kubelet, v)
	})
	addIfDefined("kubelet_custom_flags", m.kubeletFlags)
	return sections
}

func (m *Mapper) differsBetweenKubelets(name string) bool {
	if !m.resolver.Defined(name) {
		return false
	}
	first := m.on(m.primary, name)
	return slices.ContainsFunc(m.kubelets, func(host *inventory.Host) bool {
		other := m.on(host, name)
		return other != first && !vars.Alike(first.Data, other.Data)
	})
}

// kubeletFlags reads entries such as "--v=2", "--v 2" and "--fail-swap-on", which Kubespray joins with spaces.
func (m *Mapper) kubeletFlags(v *vars.Value) (settings []*draft.Setting) {
	var words []string
	for _, item := range items(v.Data) {
		words = append(words, strings.Fields(m.textIn(v, item))...)
	}
	for flag := range strings.SplitSeq(" "+strings.Join(words, " "), " --") {
		name, value := flag, "true"
		if i := strings.IndexAny(flag, "= "); i >= 0 {
			name, value = flag[:i], flag[i+1:]
		}
		if name != "" {
			settings = append(settings, m.entrySetting("kubernetes.extraArgs.kubelet", name, value, v))
		} else if value != "true" && value != "" {
			m.unsupported(v, "an entry does not start with two hyphens, and was left out")
		}
	}
	return settings
}
