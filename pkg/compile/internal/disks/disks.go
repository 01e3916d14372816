// Package disks formats and mounts data disks.
package disks

import "github.com/parbake/parbake/pkg/compile/internal/plan"

// Add sets up the node's data disks.
func Add(*plan.Plan) {}
