package system_test

import (
	"testing"

	"github.com/parbake/parbake/internal/scripttest"
)

func TestMain(m *testing.M) { scripttest.Main(m) }

func TestScripts(t *testing.T) { scripttest.Run(t) }
