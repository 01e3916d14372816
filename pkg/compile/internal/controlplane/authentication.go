package controlplane

import (
	"fmt"
	"maps"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
)

// ReservedPrefixes start the names of users and groups that have rights in every cluster.
var ReservedPrefixes = []string{"system:", "kubeadm:"}

// kubeletClient is the one user with such rights whose name has no prefix. See kubelet-client.yaml.
const kubeletClient = "kube-apiserver-kubelet-client"

// authenticationConfig is the type AuthenticationConfiguration of k8s.io/apiserver/pkg/apis/apiserver.
// Unlike the oidc-* flags, it can refuse a token that claims a reserved name, and limit anonymous requests.
func authenticationConfig(p *plan.Plan) string {
	const firstWithV1 = 34
	config := kube.Object{"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AuthenticationConfiguration"}
	if p.Node.Kubernetes.Version.Minor < firstWithV1 {
		config["apiVersion"] = "apiserver.config.k8s.io/v1beta1"
	}
	if oidc := p.Cluster.Kubernetes.OIDC; oidc != nil {
		config["jwt"] = []kube.Object{authenticator(oidc, p.Values)}
	}
	var conditions []kube.Object
	for _, path := range podflags.AnonymousPaths(p.Cluster) {
		conditions = append(conditions, kube.Object{"path": path})
	}
	if conditions != nil {
		config["anonymous"] = kube.Object{"enabled": true, "conditions": conditions}
	}
	return kube.YAML(config)
}

func authenticator(oidc *cluster.OIDC, values *cluster.Values) kube.Object {
	issuer := kube.Object{"url": oidc.Issuer, "audiences": []string{oidc.ClientID}}
	if oidc.CA.IsSet() {
		issuer["certificateAuthority"] = values.PEM(oidc.CA)
	}
	mappings := kube.Object{"username": kube.Object{"claim": oidc.UsernameClaim, "prefix": oidc.UsernamePrefix}}
	if oidc.GroupsClaim != "" {
		mappings["groups"] = kube.Object{"claim": oidc.GroupsClaim, "prefix": oidc.GroupsPrefix}
	}
	jwt := kube.Object{"issuer": issuer, "claimMappings": mappings, "userValidationRules": reservedNameRules()}

	var required []kube.Object
	for _, claim := range slices.Sorted(maps.Keys(oidc.RequiredClaims)) {
		required = append(required, kube.Object{"claim": claim, "requiredValue": oidc.RequiredClaims[claim]})
	}
	if required != nil {
		jwt["claimValidationRules"] = required
	}
	return jwt
}

// reservedNameRules see a name with its prefix, so they hold whatever the prefix is.
func reservedNameRules() []kube.Object {
	rules := []kube.Object{{
		"expression": fmt.Sprintf("user.username != '%s'", kubeletClient),
		"message":    "the user " + kubeletClient + " is reserved",
	}}
	const avoids = "!user.username.startsWith('%s') && !user.groups.exists(g, g.startsWith('%[1]s'))"
	for _, prefix := range ReservedPrefixes {
		rules = append(rules, kube.Object{
			"expression": fmt.Sprintf(avoids, prefix),
			"message":    "users and groups that start with " + prefix + " are reserved",
		})
	}
	return rules
}
