package rule

// AuditPolicyInvalid is about the policy of kubernetes.audit.
var AuditPolicyInvalid = Components.errorRule("audit-policy-invalid",
	"A policy of `kubernetes.audit` with an unknown level, stage or key, a bad API group or path, or no rule.",
	"The API server exits as soon as it starts. It passes over an unknown key, and the rule then matches too much.")

// Advice on the control plane's keys.
var (
	AuditLogsSecrets = Advice.warningRule("audit-logs-secrets",
		"An audit rule that logs the bodies of requests for Secrets.",
		"Whoever reads the log has the Secrets.")
	SettingOverridden = Advice.warningRule("setting-overridden",
		"A flag or field that contradicts `kubernetes.audit`, `oidc` or `featureGates`.",
		"The flag or field wins.")
	IssuerProxyLogin = Advice.warningRule("issuer-proxy-login",
		"A proxy that may have a password, between the API servers and the OIDC issuer.",
		"Whoever may read the pods of `kube-system` can read the proxy's URL.")
)
