package project

import (
	"fmt"

	"github.com/parbake/parbake/pkg/diag"
	"github.com/parbake/parbake/pkg/secrets"
)

// ExistingSecrets is [Project.Secrets] for a cluster that already runs. It writes nothing, and fails
// if the cluster needs keys and has none, since new ones would not be those of its nodes.
func (p *Project) ExistingSecrets() (*secrets.Bundle, error) {
	if p.isFirstUse() {
		return nil, fmt.Errorf("%s does not exist, and running nodes are known by the secrets that they were "+
			"built from; restore it or pass --secrets, or build and boot a new cluster first", p.cluster.SecretsPath())
	}
	if err := p.readSecrets(); err != nil {
		return nil, err
	}
	return p.bundle, nil
}

// Report treats the problems that a compiler has returned as the project's own: [Options].Report
// hears of those that are new, and the result is an [*Error] if any of them stops the work.
func (p *Project) Report(problems diag.List) error { return p.report(problems) }
