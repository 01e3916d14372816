package rule

// Components is one kind of rule.
var Components = &Kind{
	Name:  "components",
	Title: "Kubernetes components",
	About: "These rules check `kubernetes.kubelet`, `kubernetes.kubeProxy`, `kubernetes.extraArgs` " +
		"and `etcd.extraArgs`, " +
		"together with parbake's settings and upstream's defaults, for each release that a node runs. " +
		"The names and types come from the source of each supported minor. " +
		"A later minor gets warnings in place of errors, and a note for a name that it may have added. " +
		"The rules are tested against kubeadm, the kubelet, kube-proxy, etcd and the control plane's programs. " +
		"They do not see settings that a snippet gives these programs, " +
		"or the contents of most files that a flag names.",
}

const exits = "The program exits as soon as it starts."

// Names and values.
var (
	UnknownFlag = Components.errorRule("unknown-flag",
		"A flag that the program does not have in that minor.", exits)
	UnknownField = Components.warningRule("unknown-field",
		"A field that the kubelet or kube-proxy does not have in that minor.", "The field is ignored.")
	SettingType = Components.errorRule("setting-type",
		"A flag or field of the wrong type, such as a duration with no unit, or a number in place of a string.",
		exits+" For a field, kubeadm also refuses to set up the control plane.")
	SettingValue = Components.errorRule("setting-value",
		"A value that the program does not allow, such as an unknown policy, a bad quantity or a number out of range.",
		exits)
	SettingIncomplete = Components.errorRule("setting-incomplete",
		"A setting without another that it needs, such as `evictionSoft` without a grace period, "+
			"or an `oidc-*` flag without the issuer.", exits)
	SettingConflict = Components.errorRule("setting-conflict",
		"Two settings that contradict each other. One of them may be a default.", exits)
)

// Feature gates.
var (
	UnknownFeatureGate = Components.errorRule("unknown-feature-gate",
		"A feature gate that the minor does not have yet, or has removed.", exits)
	LockedFeatureGate = Components.errorRule("locked-feature-gate",
		"A feature gate that is set against the value to which the minor locks it.", exits)
	FeatureGateOff = Components.errorRule("feature-gate-off",
		"A field or a feature gate that needs a feature gate which is off.", exits)
)

// The API server.
var (
	UnknownAdmissionPlugin = Components.errorRule("unknown-admission-plugin",
		"An admission plugin that the minor does not have.", "The API server exits as soon as it starts.")
	AdmissionPluginConfig = Components.errorRule("admission-plugin-config",
		"`EventRateLimit` or `ImagePolicyWebhook` without its configuration, "+
			"or a plugin's configuration in a file that the API server's pod does not mount.",
		"The API server exits as soon as it starts.")
	AuditIncomplete = Components.warningRule("audit-incomplete",
		"An audit log or webhook without a policy, or a policy without either.", "No request is recorded.")
	AuditLogLost = Components.warningRule("audit-log-lost",
		"An audit log in a folder that parbake does not mount from the node.",
		"The log stays inside the API server's container, and is lost with it.")
	ProbesRefused = Components.warningRule("probes-refused",
		"`anonymous-auth: false` for the API server.",
		"The kubelet's probes are refused, so the API server is never ready, and is restarted every few minutes.")
)

// SettingFileMissing is a warning, since a golden image or a unit may bring the file.
var SettingFileMissing = Components.warningRule("setting-file-missing",
	"A flag or field that names a file which nothing in the node's config writes.",
	"The program cannot start until the file is there.")
