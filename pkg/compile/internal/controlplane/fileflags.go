package controlplane

import (
	"slices"
	"strings"
)

// The flags whose files a program reads when it starts. Those that it reads only in some cases, such as
// cloud-config, are left out: a pod does not start while a file that it mounts is missing.
var (
	servingFileFlags = []string{
		"client-ca-file", "requestheader-client-ca-file", "tls-cert-file", "tls-private-key-file", "tls-sni-cert-key",
	}
	clientFileFlags = []string{"kubeconfig", "authentication-kubeconfig", "authorization-kubeconfig"}

	apiServerFileFlags = slices.Concat(servingFileFlags, []string{
		"admission-control-config-file", "audit-policy-file", "audit-webhook-config-file",
		"authentication-config", "authentication-token-webhook-config-file",
		"authorization-config", "authorization-policy-file", "authorization-webhook-config-file",
		"egress-selector-config-file", "encryption-provider-config",
		"etcd-cafile", "etcd-certfile", "etcd-keyfile",
		"kubelet-certificate-authority", "kubelet-client-certificate", "kubelet-client-key",
		"oidc-ca-file", "proxy-client-cert-file", "proxy-client-key-file",
		"service-account-key-file", "service-account-signing-key-file",
		"token-auth-file", "tracing-config-file",
	})
	controllerFileFlags = slices.Concat(servingFileFlags, clientFileFlags, []string{
		"cluster-signing-cert-file", "cluster-signing-key-file",
		"cluster-signing-kube-apiserver-client-cert-file", "cluster-signing-kube-apiserver-client-key-file",
		"cluster-signing-kubelet-client-cert-file", "cluster-signing-kubelet-client-key-file",
		"cluster-signing-kubelet-serving-cert-file", "cluster-signing-kubelet-serving-key-file",
		"cluster-signing-legacy-unknown-cert-file", "cluster-signing-legacy-unknown-key-file",
		"root-ca-file", "service-account-private-key-file",
	})
	schedulerFileFlags = slices.Concat(servingFileFlags, clientFileFlags, []string{"config"})
)

func filesIn(flag, value string) []string {
	if flag != "tls-sni-cert-key" {
		return []string{value}
	}
	// CERTIFICATE,KEY:DOMAINS
	pair, _, _ := strings.Cut(value, ":")
	certificate, key, _ := strings.Cut(pair, ",")
	return []string{strings.TrimSpace(certificate), strings.TrimSpace(key)}
}
