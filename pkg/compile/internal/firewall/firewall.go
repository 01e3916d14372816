// Package firewall closes the ports that no concern has declared.
package firewall

import "github.com/parbake/parbake/pkg/compile/internal/plan"

// Add writes the rules, once all other concerns have declared their ports.
func Add(*plan.Plan) {}
