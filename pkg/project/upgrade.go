package project

import (
	"context"
	"slices"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/diag"
)

// Upgrade is [cluster.Cluster.Upgrade], and also returns the problems that the new versions bring to the cluster's
// flags, settings and manifests. It does not save the lock, and fails only if the context ends.
func (p *Project) Upgrade(ctx context.Context) ([]cluster.Upgrade, diag.List, error) {
	type finding struct {
		at       diag.Position
		rule     string
		severity diag.Severity
	}
	// What is wrong already is no reason to stay on the old versions.
	known := map[finding]bool{}
	for _, problem := range compileProblems(ctx, p.cluster) {
		known[finding{problem.Position, problem.Rule, problem.Severity}] = true
	}
	steps, problems := p.cluster.Upgrade()
	if upgraded, _ := p.cluster.Reload(); upgraded != nil && len(steps) > 0 {
		added := slices.DeleteFunc(compileProblems(ctx, upgraded), func(problem diag.Problem) bool {
			return known[finding{problem.Position, problem.Rule, problem.Severity}]
		})
		problems = append(problems, added...)
	}
	return steps, problems, ctx.Err()
}
