package components

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/controlplane"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
	"github.com/parbake/parbake/pkg/diag"
)

// oidcProblems follows pkg/apis/apiserver/validation in k8s.io/apiserver.
func oidcProblems(c *cluster.Cluster) (problems diag.List) {
	oidc := c.Kubernetes.OIDC
	if oidc == nil {
		return nil
	}
	report := func(r rule.Rule, field, format string, args ...any) {
		key := podflags.OIDCKey + "." + field
		problems.Add(r.Problem(cmp.Or(c.Source(key), c.KeySource(podflags.OIDCKey)), key, format, args...))
	}
	for _, f := range []struct{ field, value, example string }{
		{"issuer", oidc.Issuer, "https://login.example"},
		{"clientID", oidc.ClientID, "kubernetes"},
		{"usernameClaim", oidc.UsernameClaim, "email"},
	} {
		if f.value == "" {
			report(rule.SettingIncomplete, f.field, "kube-apiserver would exit without %s; write it like \"%[1]s: %s\"",
				f.field, f.example)
		}
	}
	if complaint := issuerComplaint(c, oidc.Issuer); oidc.Issuer != "" && complaint != "" {
		report(rule.SettingValue, "issuer", "%q is not an issuer; %s", redact.Message(oidc.Issuer), complaint)
	}
	prefixes := map[string]string{"usernamePrefix": oidc.UsernamePrefix, "groupsPrefix": oidc.GroupsPrefix}
	for field, prefix := range prefixes {
		for _, reserved := range controlplane.ReservedPrefixes {
			if strings.HasPrefix(prefix, reserved) {
				report(rule.SettingValue, field, "names that start with %s belong to Kubernetes, "+
					"so the tokens would be refused; choose another prefix, like \"oidc:\"", reserved)
			}
		}
	}
	return append(problems, proxyLogins(c)...)
}

func issuerComplaint(c *cluster.Cluster, issuer string) string {
	const discovery = "/.well-known/openid-configuration"
	u, err := url.Parse(issuer)
	switch {
	case err != nil || !strings.HasPrefix(issuer, "https://") || u.Hostname() == "":
		return "kube-apiserver needs a URL that starts with https://"
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return "kube-apiserver would exit; remove the login, query or fragment"
	case strings.HasSuffix(strings.TrimSuffix(issuer, "/"), discovery):
		return "kube-apiserver adds " + discovery + " itself; write the value of issuer from that page"
	case issuer == serviceAccountIssuer(c):
		return "it is that of the cluster's service accounts, so kube-apiserver would exit; name your provider"
	}
	return ""
}

func serviceAccountIssuer(c *cluster.Cluster) string {
	kubeadms := "https://kubernetes.default.svc." + c.DNS.Domain
	return cmp.Or(podflags.APIServer(c).Get("service-account-issuer").Value, kubeadms)
}

func proxyLogins(c *cluster.Cluster) (problems diag.List) {
	const key = "host.proxy.https"
	for _, n := range c.ControlPlane() {
		if controlplane.ProxiesIssuer(c, n) && controlplane.MayHoldLogin(n.Host.Proxy.HTTPS) {
			problems.Add(rule.IssuerProxyLogin.Problem(n.Source(key), key,
				"the API server reaches the OIDC issuer through this proxy, so its pod shows the URL, "+
					"with any password, to whoever may read the pods of kube-system; "+
					"add the issuer to noProxy, or use a proxy with no login"))
		}
	}
	return problems
}
