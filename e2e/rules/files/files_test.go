package files_test

import (
	"testing"

	"github.com/parbake/parbake/e2e/internal/mistake"
)

func TestRulesOfFiles(t *testing.T) {
	mistake.Each(t, "files", map[string]mistake.Judge{"boot": mistake.Boot})
}
