package disks_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/mistake"
)

func TestRulesOfDisks(t *testing.T) {
	mistake.Each(t, "disks", map[string]mistake.Judge{
		"stages": newBench(t).stages,
		"boot":   mistake.Boot,
		"vm":     bootVM,
	})
}
