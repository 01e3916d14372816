package mapping

import (
	"strings"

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

// componentOptions are variables that set one flag or field of a component.
var componentOptions = []struct {
	variable, key string
	form          form
}{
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
	{"kube_oidc_url", apiServer + ".oidc-issuer-url", asText},
	{"kube_oidc_client_id", apiServer + ".oidc-client-id", asText},
	{"kube_oidc_username_claim", apiServer + ".oidc-username-claim", asText},
	{"kube_oidc_username_prefix", apiServer + ".oidc-username-prefix", asText},
	{"kube_oidc_groups_claim", apiServer + ".oidc-groups-claim", asText},
	{"kube_oidc_groups_prefix", apiServer + ".oidc-groups-prefix", asText},
	{"tls_min_version", apiServer + ".tls-min-version", asText},
	{"tls_min_version", controller + ".tls-min-version", asText},
	{"tls_min_version", scheduler + ".tls-min-version", asText},
	{"tls_min_version", kubelet + ".tlsMinVersion", asText},
	{"tls_cipher_suites", apiServer + ".tls-cipher-suites", asCommas},
	{"tls_cipher_suites", controller + ".tls-cipher-suites", asCommas},
	{"tls_cipher_suites", scheduler + ".tls-cipher-suites", asCommas},
	{"tls_cipher_suites", kubelet + ".tlsCipherSuites", asList},
	{"kube_controller_node_monitor_grace_period", controller + ".node-monitor-grace-period", asText},
	{"kube_controller_node_monitor_period", controller + ".node-monitor-period", asText},
	{"kube_controller_terminated_pod_gc_threshold", controller + ".terminated-pod-gc-threshold", asNumber},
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
	for _, option := range componentOptions {
		if !m.resolver.Defined(option.variable) {
			continue
		}
		var switches []*vars.Value
		if strings.HasPrefix(option.variable, "kube_oidc_") {
			auth := m.get("kube_oidc_auth")
			if !m.flag(auth) {
				continue
			}
			switches = append(switches, auth)
		}
		read := m.get
		if strings.HasPrefix(option.key, kubelet) {
			read = m.ofKubelet
		}
		v := read(option.variable)
		if value := m.inForm(v, option.form); isEmpty(value) || vars.IsDefault(v.Name, v.Data) {
			m.notNeeded(v, "turned off or empty")
		} else {
			m.set(option.key, value, append([]*vars.Value{v}, switches...)...).Optional = true
		}
	}
	m.passOn(apiServer, m.get("kube_kubeadm_apiserver_extra_args"))
	m.passOn(controller, m.get("kube_kubeadm_controller_extra_args"))
	m.passOn(scheduler, m.get("kube_kubeadm_scheduler_extra_args"))
	m.passOn(kubelet, m.ofKubelet("kubelet_config_extra_args"))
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

// passOn copies the flags or fields that the user spelled out, but none that is
// secret or names a file that only Kubespray put on the node.
func (m *Mapper) passOn(key string, v *vars.Value) {
	for name, value := range m.dict(v).All() {
		text, _ := value.(string)
		switch {
		case isSecretEntry(name, value):
			m.unsupported(v, "an entry that may hold a password or token was left out; add it to %s yourself", key)
		case strings.HasPrefix(text, "/") && key != kubelet:
			m.unsupported(v, "%s names a file on the node, and was left out; "+
				"write the file with butane, then add the flag to %s", name, key)
		default:
			m.set(under(key, strings.TrimLeft(name, "-")), value, v).Optional = true
		}
	}
}
