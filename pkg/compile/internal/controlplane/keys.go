package controlplane

import (
	"github.com/parbake/parbake/pkg/compile/internal/kube"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/podflags"
	"github.com/parbake/parbake/pkg/secrets"
)

// kubeadm has the controller manager sign with ca.crt, which it refuses once that holds two certificates.
// Source: setCA in pkg/controller/certificates/signer/ca_provider.go.
const (
	signingCertFlag = "cluster-signing-cert-file"
	signingCertPath = kube.CertDir + "/ca-signing.crt"
)

// addKeys gives the node the keys that all of the control plane shares.
func addKeys(p *plan.Plan) {
	explain := func(file *plan.Item, why string) { file.Because(why, "kubernetes.bootstrap").OnChange(plan.Restart) }

	kubernetes := p.Keys.Authority(secrets.Kubernetes)
	explain(p.Private(kube.CertDir+"/ca.key", kubernetes.Key), "Signs the certificates of pools' machines.")
	explain(p.File(podflags.ChainPath, plan.Chains(p.Keys, secrets.Kubernetes)),
		"How pods know the API server. Clients that use OpenSSL need the CA's chain up to its root.")
	if p.IsRotating() {
		explain(p.File(signingCertPath, kubernetes.FirstCert()), "Which of the two CAs of a rotation signs.")
	}

	const whyFrontProxy = "The CA of the API aggregation layer."
	explain(p.File(kube.CertDir+"/front-proxy-ca.crt", p.Trust(secrets.FrontProxy)), whyFrontProxy)
	explain(p.Private(kube.CertDir+"/front-proxy-ca.key", p.Keys.Authority(secrets.FrontProxy).Key), whyFrontProxy)

	// The API server takes every key of the file. Source: ParsePublicKeysPEM in k8s.io/client-go/util/keyutil.
	var publicKeys string
	for _, keys := range plan.Trusted(p.Keys) {
		publicKeys += keys.ServiceAccountKey().Cert
	}
	explain(p.File(kube.CertDir+"/sa.pub", publicKeys), "Verifies service account tokens.")
	explain(p.Private(kube.CertDir+"/sa.key", p.Keys.ServiceAccountKey().Key),
		"Signs service account tokens, alike on every control-plane node.")

	explain(p.Private(podflags.EncryptionPath, encryptionConfig(p.Keys)), "Encrypts Kubernetes secrets in etcd.")
}

func encryptionConfig(source plan.Keys) string {
	var keys []kube.Object
	for _, key := range source.EncryptionKeys() {
		keys = append(keys, kube.Object{"name": key.Name, "secret": key.Secret})
	}
	providers := []kube.Object{
		{"secretbox": kube.Object{"keys": keys}},
		// This lets the API server read what a restored or external etcd holds in the clear.
		{"identity": kube.Object{}},
	}
	return kube.YAML(kube.Object{
		"apiVersion": "apiserver.config.k8s.io/v1",
		"kind":       "EncryptionConfiguration",
		"resources":  []kube.Object{{"resources": []string{"secrets"}, "providers": providers}},
	})
}
