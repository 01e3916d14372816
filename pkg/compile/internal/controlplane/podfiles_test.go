package controlplane_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/controlplane"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/plan/plantest"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
	"github.com/parbake/parbake/pkg/compile/internal/proxy"
)

const (
	kubeadmFile    = "/etc/kubernetes/kubeadm-config.yaml"
	proxyPatch     = "/etc/kubernetes/patches/kube-apiserver-proxy.yaml"
	authentication = podflags.AuthenticationPath
	withLogin      = "kubernetes: {" + login + "}"
	login          = "oidc: {issuer: 'https://login.example', clientID: a}"
)

func planned(t *testing.T, settings string) *plan.Plan {
	p := plantest.New(t, onePlane+settings)
	proxy.Add(p)
	controlplane.Add(p)
	return p
}

func TestWhatThePodsGet(t *testing.T) {
	const viaProxy = "host: {proxy: {https: 'http://a:b$c@proxy.example:3128'}}\n"
	for name, c := range map[string]struct{ settings, path, has, lacks string }{
		"the default prefix": {withLogin, authentication, "prefix: 'oidc:'", "anonymous"},
		"no prefix and no groups": {
			`kubernetes: {oidc: {issuer: 'https://a/', clientID: a, usernamePrefix: "-", groupsClaim: ""}}`,
			authentication, `prefix: ""`, "groups:",
		},
		"an older API":       {"kubernetes: {version: '1.33', " + login + "}", authentication, "/v1beta1", "/v1\n"},
		"only the hardening": {"kubernetes: {hardening: cis}", authentication, "path: /livez", "jwt"},
		"beside anonymous-auth": {
			"kubernetes: {hardening: cis, extraArgs: {apiServer: {anonymous-auth: true}}, " + login + "}",
			authentication, "jwt", "anonymous",
		},
		"a proxy":       {viaProxy + withLogin, proxyPatch, "a:b$$c@", "HTTP_PROXY"},
		"not published": {viaProxy + withLogin, kubeadmFile, "authentication-config", "proxy.example"},
		"no kube-proxy": {
			"flannel: {mode: none}\nkubernetes: {proxyMode: none}",
			kubeadmFile, "disabled: true", "KubeProxyConfiguration",
		},
		"kube-proxy's gates add up": {
			"kubernetes: {featureGates: {A: true}, kubeProxy: {featureGates: {B: false}}}", kubeadmFile,
			"  A: true\n  B: false\nkind: KubeProxyConfiguration", "disabled",
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := contents(planned(t, c.settings))[c.path]
			if !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) {
				t.Errorf("want %q and not %q in %s:\n%s", c.has, c.lacks, c.path, text)
			}
		})
	}
}

func TestWhatThePodsDoNotGet(t *testing.T) {
	const viaProxy = "host: {proxy: {https: 'http://proxy.example:3128', noProxy: [.corp.example]}}\n"
	for settings, path := range map[string]string{
		viaProxy: proxyPatch,
		viaProxy + "kubernetes: {oidc: {issuer: 'https://id.corp.example', clientID: a}}":   proxyPatch,
		viaProxy + "kubernetes: {oidc: {issuer: 'https://[2001:db8::2]', clientID: a}}":     proxyPatch,
		"kubernetes: {audit: {}, extraArgs: {apiServer: {audit-policy-file: /etc/a.yaml}}}": podflags.AuditPolicyPath,
	} {
		if planned(t, settings).Has(path) {
			t.Errorf("%s is written for:\n%s", path, settings)
		}
	}
}

func TestOnlyWhatIsKnownToBePublicIsReadable(t *testing.T) {
	const (
		certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
		key         = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n"
		config      = "apiVersion: apiserver.config.k8s.io/v1\nkind: "
	)
	for text, isPublic := range map[string]bool{
		certificate + "\n" + certificate:                           true,
		config + "AdmissionConfiguration\n":                        true,
		certificate + key:                                          false,
		certificate + "password\n" + certificate:                   false,
		strings.Replace(key, "AAAA", "A", 1) + certificate:         false,
		config + "EncryptionConfiguration\n":                       false,
		config + "TracingConfiguration\nendpoint: https://a:b@c\n": false,
		"apiVersion: v1\nkind: Config\n":                           false,
		"token,ada,1\n":                                            false,
	} {
		file := t.TempDir() + "/file"
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		items := planned(t, "kubernetes: {files: {scheduler: {/etc/kubernetes/a: "+file+"}}}").Items
		i := slices.IndexFunc(items, func(item *plan.Item) bool { return item.Path == "/etc/kubernetes/a" })
		if items[i].IsPrivate() == isPublic {
			t.Errorf("the mode is %v for:\n%s", items[i].Mode, text)
		}
	}
}
