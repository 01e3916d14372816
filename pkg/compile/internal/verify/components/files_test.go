package components_test

import (
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/verify/verifytest"
	"github.com/parbake/parbake/pkg/diag"
)

const (
	tokens        = "token-auth-file: /opt/site/tokens.csv"
	admissionFile = "/etc/kubernetes/admission/all.yaml"
	admissionFlag = "admission-control-config-file: " + admissionFile
)

func admission(plugins string) string {
	return verifytest.File(admissionFile,
		"contents:\n        inline: |\n          kind: AdmissionConfiguration\n          plugins:\n          "+plugins)
}

func TestFilesThatMayBeThere(t *testing.T) {
	verifytest.PassRows(t, map[string]verifytest.Row{
		"by another path": {
			Cluster: verifytest.FCOS + apiServer(tokens),
			Snippet: verifytest.File("/var/opt/site/tokens.csv", "contents: {inline: a}"),
		},
		"behind a link": {
			Cluster: apiServer(tokens),
			Snippet: "storage: {links: [{path: /opt/site, target: /var/site}]}",
		},
		"from a unit": {
			Cluster: apiServer(tokens),
			Snippet: verifytest.Unit("tokens.service",
				`contents: "[Service]\nType=oneshot\nExecStart=/usr/bin/touch /opt/site/tokens.csv"`),
		},
		"a folder": {
			Cluster: kubeletFlags("config-dir: /etc/kubelet.d/"),
			Snippet: verifytest.File("/etc/kubelet.d/10.conf", "contents: {inline: a}"),
		},
		"a plugin's settings in place": {
			Cluster: apiServer(admissionFlag + ", enable-admission-plugins: EventRateLimit"),
			Snippet: admission("- {name: EventRateLimit, path: /unread, configuration: {limits: []}}"),
		},
		"the file of a plugin that is off": {
			Cluster: apiServer(admissionFlag),
			Snippet: admission("- {name: ImagePolicyWebhook, path: /unread}"),
		},
	})
}

func TestFilesThatAreMissing(t *testing.T) {
	verifytest.ExpectRows(t, diag.Warning, map[string]verifytest.Row{
		"only on a worker": {
			Cluster: apiServer("token-auth-file: ▸/opt/site/tokens.csv") + `butane: []
nodes:
  - {name: cp1, ip: 192.0.2.11, roles: [control-plane]}
  - {name: w1, butane: [site.bu]}
`,
			Snippet: verifytest.File("/opt/site/tokens.csv", "contents: {inline: a}"),
			Want:    "setting-file-missing",
		},
		"a plugin's": {
			Cluster: apiServer(admissionFlag),
			Snippet: admission("▸- {name: PodSecurity, path: pods.yaml}"),
			Want:    "nothing writes /etc/kubernetes/admission/pods.yaml",
		},
	})
}

func TestAPluginThatTheFileLacks(t *testing.T) {
	verifytest.ExpectRows(t, diag.Error, map[string]verifytest.Row{"ImagePolicyWebhook": {
		Cluster: apiServer(admissionFlag + ", enable-admission-plugins: ▸ImagePolicyWebhook"),
		Snippet: admission("- {name: PodSecurity, configuration: {}}"),
		Want:    "has no configuration in " + admissionFile,
	}})
}
