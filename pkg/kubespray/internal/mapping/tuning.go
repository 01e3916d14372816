package mapping

import (
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/draft"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

const (
	apiServer  = "kubernetes.extraArgs.apiServer"
	controller = "kubernetes.extraArgs.controllerManager"
	scheduler  = "kubernetes.extraArgs.scheduler"
	kubelet    = "kubernetes.kubelet"
	kubeProxy  = "kubernetes.kubeProxy"
)

// form is the type that a component wants, which inventories often give as text.
type form int

const (
	asText form = iota
	asNumber
	asFlag
	asList
	asDict
	asCommas
)

// An option is a variable that sets one flag or field of a component.
type option struct {
	variable, key string
	form          form
}

var componentOptions = []option{
	{"kube_apiserver_enable_admission_plugins", apiServer + ".enable-admission-plugins", asCommas},
	{"kube_apiserver_disable_admission_plugins", apiServer + ".disable-admission-plugins", asCommas},
	{"kube_api_runtime_config", apiServer + ".runtime-config", asCommas},
	{"kube_api_aggregator_routing", apiServer + ".enable-aggregator-routing", asFlag},
	{"kube_apiserver_request_timeout", apiServer + ".request-timeout", asText},
	{"kube_apiserver_pod_eviction_not_ready_timeout_seconds",
		apiServer + ".default-not-ready-toleration-seconds", asNumber},
	{"kube_apiserver_pod_eviction_unreachable_timeout_seconds",
		apiServer + ".default-unreachable-toleration-seconds", asNumber},
	{"kubelet_preferred_address_types", apiServer + ".kubelet-preferred-address-types", asCommas},
	{"event_ttl_duration", apiServer + ".event-ttl", asText},
	{"tls_min_version", apiServer + ".tls-min-version", asText},
	{"tls_min_version", controller + ".tls-min-version", asText},
	{"tls_min_version", scheduler + ".tls-min-version", asText},
	{"tls_cipher_suites", apiServer + ".tls-cipher-suites", asCommas},
	{"tls_cipher_suites", controller + ".tls-cipher-suites", asCommas},
	{"tls_cipher_suites", scheduler + ".tls-cipher-suites", asCommas},
	{"kube_controller_node_monitor_grace_period", controller + ".node-monitor-grace-period", asText},
	{"kube_controller_node_monitor_period", controller + ".node-monitor-period", asText},
	{"kube_controller_terminated_pod_gc_threshold", controller + ".terminated-pod-gc-threshold", asNumber},
	{"kube_proxy_strict_arp", kubeProxy + ".ipvs.strictARP", asFlag},
	{"kube_proxy_scheduler", kubeProxy + ".ipvs.scheduler", asText},
	{"kube_proxy_exclude_cidrs", kubeProxy + ".ipvs.excludeCIDRs", asList},
	{"kube_proxy_masquerade_all", kubeProxy + ".iptables.masqueradeAll", asFlag},
	{"kube_proxy_metrics_bind_address", kubeProxy + ".metricsBindAddress", asText},
	{"kube_proxy_healthz_bind_address", kubeProxy + ".healthzBindAddress", asText},
	{"kube_proxy_conntrack_max_per_core", kubeProxy + ".conntrack.maxPerCore", asNumber},
	{"kube_proxy_conntrack_min", kubeProxy + ".conntrack.min", asNumber},
	{"kube_proxy_nodeport_addresses", kubeProxy + ".nodePortAddresses", asList},
}

// tuning carries over what the user changed in the components' own settings.
func (m *Mapper) tuning() {
	for _, o := range componentOptions {
		m.add(m.optionSetting(o, m.get(o.variable)))
	}
	m.featureGates()
	m.add(m.entrySettings(apiServer, m.get("kube_kubeadm_apiserver_extra_args"))...)
	m.add(m.entrySettings(controller, m.get("kube_kubeadm_controller_extra_args"))...)
	m.add(m.entrySettings(scheduler, m.get("kube_kubeadm_scheduler_extra_args"))...)
}

// optionSetting returns nil for a value that the user did not change.
func (m *Mapper) optionSetting(o option, v *vars.Value) *draft.Setting {
	if v.Def == nil {
		return nil
	}
	value := m.inForm(v, o.form)
	if isEmpty(value) || vars.IsDefault(v.Name, v.Data) {
		m.notNeeded(v, "turned off or empty")
		return nil
	}
	return optional(m.setting(o.key, value, v))
}

func (m *Mapper) inForm(v *vars.Value, f form) any {
	if v.Data == nil {
		return nil
	}
	switch f {
	case asNumber:
		return m.number(v)
	case asFlag:
		return m.flag(v)
	case asList:
		return m.words(v)
	case asDict:
		texts := &python.Dict{}
		for key, value := range m.dict(v).All() {
			texts.Set(key, m.textIn(v, value))
		}
		return texts
	case asCommas:
		var words []string
		for _, word := range m.words(v) {
			words = append(words, python.Str(word))
		}
		return strings.Join(words, ",")
	}
	return m.text(v)
}

// entrySettings copies the flags or fields that the user spelled out.
func (m *Mapper) entrySettings(key string, v *vars.Value) (settings []*draft.Setting) {
	for name, value := range m.dict(v).All() {
		settings = append(settings, m.entrySetting(key, name, value, v))
	}
	return settings
}

// entrySetting returns nil for a flag or field that is secret, or names a file that only Kubespray put on the node.
func (m *Mapper) entrySetting(key, name string, value any, v *vars.Value) *draft.Setting {
	text, _ := value.(string)
	switch {
	case isSecretEntry(name, value):
		m.unsupported(v, "an entry that may hold a password or token was left out; add it to %s yourself", key)
	case strings.HasPrefix(text, "/") && key != kubelet:
		m.unsupported(v, "%s names a file on the node, and was left out; "+
			"write the file with kubernetes.files or butane, then add the flag to %s", name, key)
	default:
		return optional(m.setting(under(key, strings.TrimLeft(name, "-")), value, v))
	}
	return nil
}
