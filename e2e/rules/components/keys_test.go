package components_test

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/parbake/parbake/e2e/internal/mistake"
)

// keys are the settings from which parbake makes the API server's files and flags.
type keys struct {
	Audit *struct {
		Policy string
		Rules  []object
	}
	OIDC *struct {
		Issuer   string
		ClientID string `yaml:"clientID"`
	}
	FeatureGates map[string]bool `yaml:"featureGates"`
}

func (k keys) areSet() bool { return k.Audit != nil || k.OIDC != nil || k.FeatureGates != nil }

// layFiles puts a form's mistake into the files that parbake wrote for the corrected form.
func (k keys) layFiles(t *testing.T, f mistake.Form, files map[string]string) {
	const policyPath = "/etc/kubernetes/parbake-audit-policy.yaml"
	const authenticationPath = "/etc/kubernetes/authentication/parbake.yaml"
	switch {
	case k.Audit != nil && k.Audit.Policy != "":
		files[policyPath] = f.Files[k.Audit.Policy]
	case k.Audit != nil:
		files[policyPath] = toYAML(t, object{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": k.Audit.Rules})
	case k.OIDC != nil:
		var config object
		check(t, yaml.Unmarshal([]byte(files[authenticationPath]), &config))
		authenticator := config["jwt"].([]any)[0].(object)
		authenticator["issuer"] = object{"url": k.OIDC.Issuer, "audiences": []string{k.OIDC.ClientID}}
		files[authenticationPath] = toYAML(t, config)
	}
}

// gatesFlag is the value of --feature-gates.
func (k keys) gatesFlag() string {
	var pairs []string
	for name, isOn := range k.FeatureGates {
		pairs = append(pairs, fmt.Sprintf("%s=%t", name, isOn))
	}
	return strings.Join(pairs, ",")
}
