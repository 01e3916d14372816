package installer_test

import (
	"testing"

	"github.com/parbake/parbake/internal/scripttest"
	"github.com/parbake/parbake/internal/workflow/installer"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/diag"
)

func TestMain(m *testing.M) { scripttest.Main(m) }

func TestScripts(t *testing.T) {
	scripttest.RunOn(t, func(compiler *compile.Compiler, c *cluster.Cluster, n *cluster.Node) ([]byte, diag.List) {
		return installer.Config(compiler, c, n, []byte("{}"), installer.Options{
			DoneURL:   "https://boot.example/done",
			FailedURL: "https://boot.example/failed",
			ExtraCA:   []byte("the boot server's authority"),
		})
	})
}
