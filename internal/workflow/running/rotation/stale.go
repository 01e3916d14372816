package rotation

import (
	"context"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"slices"
	"strings"
	"time"

	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/pkg/secrets"
)

// podsTemplate prints a line for each pod with a service account's token: its name, and when each of its running
// containers started. So a large cluster's pods do not travel whole.
const podsTemplate = `{{range .items}}` +
	`{{$token := false}}` +
	`{{range .spec.volumes}}{{with .projected}}{{range .sources}}` +
	`{{if .serviceAccountToken}}{{$token = true}}{{end}}` +
	`{{end}}{{end}}{{end}}` +
	`{{if $token}}{{.metadata.namespace}}/{{.metadata.name}}` +
	`{{range .status.initContainerStatuses}}{{with .state.running}} {{.startedAt}}{{end}}{{end}}` +
	`{{range .status.containerStatuses}}{{with .state.running}} {{.startedAt}}{{end}}{{end}}` +
	`{{"\n"}}{{end}}` +
	`{{end}}`

// podsFromBefore returns the pods that can talk to the API, and started before the cluster's authorities last changed.
func podsFromBefore(ctx context.Context, api kubeapi.API) ([]string, error) {
	return fromBefore(ctx, api, podsTemplate, "pods")
}

const secretsTemplate = `{{range .items}}{{with .metadata}}` +
	`{{.namespace}}/{{.name}} {{.creationTimestamp}}{{"\n"}}` +
	`{{end}}{{end}}`

// tokenSecretsFromBefore returns the Secrets whose tokens the old key may have signed. Kubernetes signs each once.
// Source: secretUpdateNeeded in pkg/controller/serviceaccount/tokens_controller.go.
func tokenSecretsFromBefore(ctx context.Context, api kubeapi.API) ([]string, error) {
	return fromBefore(ctx, api, secretsTemplate, "secrets", "--field-selector=type=kubernetes.io/service-account-token")
}

// fromBefore lists objects with a template that prints a name and some times on each line.
// It returns those with a time before the last step reached the controller manager.
func fromBefore(ctx context.Context, api kubeapi.API, template string, what ...string) (names []string, err error) {
	published, err := readConfigMap(ctx, api, rootCAMap)
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"get"}, what, []string{"--all-namespaces", "--output=go-template=" + template})
	lines, err := api.Kubectl(ctx, nil, args...)
	if err != nil {
		return nil, err
	}
	isBefore := func(text string) bool {
		at, err := time.Parse(time.RFC3339, text)
		return err != nil || at.Before(published.changed())
	}
	for line := range strings.Lines(string(lines)) {
		if words := strings.Fields(line); len(words) > 1 && slices.ContainsFunc(words[1:], isBefore) {
			names = append(names, words[0])
		}
	}
	return names, nil
}

//go:embed kubelet-certificates.sh
var kubeletCertificates string

// holdsStaleCertificate reports whether a kubelet has asked for a certificate that the authority did not sign.
func holdsStaleCertificate(ctx context.Context, node remote.Shell, authority secrets.Pair) (bool, error) {
	text, err := node.Run(ctx, remote.Script(kubeletCertificates, "/var/lib/kubelet/pki"))
	if err != nil {
		return false, err
	}
	issuer := certificatesIn([]byte(authority.Cert))[0]
	return slices.ContainsFunc(certificatesIn(text), func(cert *x509.Certificate) bool {
		return cert.CheckSignatureFrom(issuer) != nil
	}), nil
}

func certificatesIn(text []byte) (certs []*x509.Certificate) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			certs = append(certs, cert)
		}
	}
	return certs
}
