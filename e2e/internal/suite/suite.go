// Package suite tells make e2e, which boots each capability once, from make e2e-full, which has the build tag full.
package suite

import "github.com/parbake/parbake/e2e/internal/standin"

// Shapes returns the shapes on which a test boots: the given one, or all of them in the full suite.
func Shapes(always standin.Shape) []standin.Shape {
	if Full {
		return standin.Shapes
	}
	return []standin.Shape{always}
}
