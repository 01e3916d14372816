package controlplane

import (
	"regexp"
	"strings"

	"github.com/parbake/parbake/internal/part/kubedoc"
	"github.com/parbake/parbake/internal/part/redact"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
)

// addPodFiles writes the files that the static pods read, beside their keys and certificates.
func addPodFiles(p *plan.Plan) {
	flags := podflags.APIServer(p.Cluster)
	if flags.IsFromKey(podflags.AuditPolicy) {
		p.File(podflags.AuditPolicyPath, p.Fleet.AuditPolicy).
			Because("Which requests the API server logs.", podflags.AuditKey, podflags.HardeningKey).
			OnChange(plan.Restart)
	}
	if flags.IsFromKey(podflags.Authentication) {
		p.File(podflags.AuthenticationPath, authenticationConfig(p)).
			Because("Whose tokens the API server accepts, and what it serves without one.",
				podflags.OIDCKey, podflags.HardeningKey).
			OnChange(plan.Restart)
		addIssuerProxy(p)
	}
	for _, file := range p.Cluster.Kubernetes.Files.All() {
		if p.Has(file.Path) {
			continue // two components share it
		}
		text := p.Values.File(file.Source)
		p.File(file.Path, text).
			PrivateIf(file.Source.IsDeferred() || !isPublic(text)).
			Because("A file of yours for the control plane.", "kubernetes.files").
			OnChange(plan.Restart)
	}
}

var onlyCertificates = regexp.MustCompile(`^\s*(-----BEGIN CERTIFICATE-----[\s\w+/=]+-----END CERTIFICATE-----\s*)+$`)

// isPublic is true only of what is known to hold no secret: certificates, and Kubernetes' own configuration files.
// A kubeconfig is not one of those, since its API has no group.
func isPublic(text string) bool {
	if onlyCertificates.MatchString(text) {
		return true
	}
	docs, problems := kubedoc.Parse("", text)
	if len(problems) > 0 || len(docs) != 1 || redact.Message(text) != text {
		return false
	}
	isKubernetes := strings.Contains(docs[0].Get("apiVersion").Text(), ".k8s.io/")
	return isKubernetes && docs[0].Get("kind").Text() != "EncryptionConfiguration"
}
