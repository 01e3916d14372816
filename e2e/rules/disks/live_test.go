//go:build full

package disks_test

import (
	"path/filepath"
	"testing"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/mistake"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/stock"
)

func TestRulesOfASystemInMemory(t *testing.T) {
	mistake.Each(t, "disks/live", map[string]mistake.Judge{"iso": bootISO})
}

// bootISO is the judge that bakes a Flatcar node into an ISO, and starts a VM from that.
func bootISO(t *testing.T, f mistake.Form) error {
	c := f.Cluster(t)
	image := stock.Image{Layout: stock.FlatcarISO, System: stock.System{
		Kernel:     standin.Kernel(),
		KernelArgs: standin.KernelArgs,
		Initramfs:  standin.Initramfs(t),
	}}
	if err := image.Make(filepath.Join(c.Dir, "stock.iso")); err != nil {
		t.Fatal(err)
	}
	c.Run(t, "bake", parbake.File, f.Case.Node, "--image", "stock.iso", "-o", "node.iso")
	return probeVM(t, f, lab.VMSpec{
		Spec:       lab.Spec{Name: f.Case.Node, Shape: standin.Flatcar},
		Firmware:   true,
		NICOptions: "romfile=",
		QEMUArgs:   []string{"-cdrom", filepath.Join(c.Dir, "node.iso"), "-boot", "order=d"},
	})
}
