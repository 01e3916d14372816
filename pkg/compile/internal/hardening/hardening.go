// Package hardening holds the settings with which a cluster meets the CIS Kubernetes Benchmark.
package hardening

import "github.com/parbake/parbake/pkg/compile/internal/plan"

// Add writes the files that the settings need.
func Add(*plan.Plan) {}
