package mapping

import (
	"encoding/base64"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

// oidc makes one setting of all the variables, since a part of them would give users other names or rights.
func (m *Mapper) oidc() {
	enabled := m.get("kube_oidc_auth")
	if !m.flag(enabled) {
		return
	}
	from := []*vars.Value{enabled}
	read := func(name string) string {
		v := m.get(name)
		from = append(from, v)
		return m.text(v)
	}
	issuer := read("kube_oidc_url")
	oidc := python.DictOf("issuer", issuer, "clientID", read("kube_oidc_client_id"))
	if encoded := read("kube_oidc_ca_cert"); encoded != "" {
		// What does not decode is no certificate either, as the loader will say.
		pem, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(encoded), ""))
		oidc.Set("ca", strings.ToValidUTF8(string(pem), "")+"\n")
		read("kube_oidc_ca_file")
	}

	// Role bindings name users and groups with their prefixes, so the API server's defaults are written out.
	// Source: ToAuthenticationConfig in pkg/kubeapiserver/options/authentication.go of Kubernetes.
	claim, prefix := read("kube_oidc_username_claim"), read("kube_oidc_username_prefix")
	if claim != "" {
		oidc.Set("usernameClaim", claim)
	}
	if prefix == "" && claim != "email" {
		prefix = issuer + "#"
	}
	oidc.Set("usernamePrefix", prefix)
	claim, prefix = read("kube_oidc_groups_claim"), read("kube_oidc_groups_prefix")
	oidc.Set("groupsClaim", claim)
	if claim != "" {
		oidc.Set("groupsPrefix", prefix)
	}
	m.set("kubernetes.oidc", oidc, from...).Optional = true
}
