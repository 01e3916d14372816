package disks_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/parbake/parbake/e2e/internal/mistake"
	"github.com/parbake/parbake/e2e/internal/standin"
	"github.com/parbake/parbake/e2e/internal/stock"
)

// A bench has a fresh install of each system, which it makes when a case first needs it.
type bench struct {
	images map[standin.Shape]func() (string, error)
}

func newBench(t *testing.T) bench {
	dir := t.TempDir()
	install := func(layout stock.Layout) func() (string, error) {
		return sync.OnceValues(func() (string, error) {
			path := filepath.Join(dir, string(layout))
			return path, stock.Image{Layout: layout}.Make(path)
		})
	}
	return bench{images: map[standin.Shape]func() (string, error){
		standin.Flatcar: install(stock.FlatcarDisk),
		standin.FCOS:    install(stock.FCOSDisk),
	}}
}

// bootFailed is the exit code of testdata/first-boot for a failure of the machine. Any other is one of the bench.
const bootFailed = 99

// stages is the judge that runs Ignition's disks and mount stages on a machine with three disks, which are loop
// devices over files. The system is on /dev/sda, which has 32 GiB. /dev/sdb and /dev/sdc are empty.
// With "provisions: 2", the node is provisioned twice.
func (b bench) stages(t *testing.T, f mistake.Form) error {
	node := f.Node(t)
	image, err := b.images[node.Shape]()
	if err != nil {
		t.Fatal(err)
	}
	dir := shortTempDir(t)
	run(t, "cp", "--sparse=always", image, filepath.Join(dir, "sda"))
	run(t, "truncate", "--size=32G", filepath.Join(dir, "sda"))
	run(t, "truncate", "--size=1G", filepath.Join(dir, "sdb"), filepath.Join(dir, "sdc"))
	run(t, "cp", "--recursive", "testdata", filepath.Join(dir, "bin"))
	if err := os.WriteFile(filepath.Join(dir, "user.ign"), node.Ignition, 0o600); err != nil {
		t.Fatal(err)
	}
	serveDeviceUnits(t, dir)

	cmd := exec.Command("unshare", "--mount", "--net", "--pid", "--kill-child",
		"testdata/power-on", standin.Root(t, node.Shape), dir)
	cmd.Env = append(cmd.Environ(), "PROBE="+f.Case.Probe, "PROVISIONS="+cmp.Or(f.Case.With["provisions"], "1"))
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == bootFailed {
		return fmt.Errorf("%s", out)
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return nil
}

// shortTempDir has a name that leaves room for that of a socket.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "parbake-disks-") //nolint:usetesting // the name of t.TempDir is too long
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func run(t *testing.T, name string, args ...string) {
	t.Helper()
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
}
