package units_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/mistake"
)

func TestRulesOfUnits(t *testing.T) {
	mistake.Each(t, "units", map[string]mistake.Judge{
		"verify": verify,
		"starts": sharedMachines(t, "starts").starts,
		"boot":   mistake.Boot,
	})
}
