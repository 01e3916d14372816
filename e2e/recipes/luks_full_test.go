//go:build full

package recipes_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/standin"
)

func TestOnlyItsOwnTPMUnlocksTheDisk(t *testing.T) {
	const (
		patience = 10 * time.Minute
		secret   = "for-this-machine-only"
		mounted  = `findmnt --noheadings --output SOURCE /var/lib/data`
	)
	network := lab.NewNetwork(t)
	node := build(t, network, parbake.ReadRecipe(t, "LUKS with a TPM"), standin.FCOS)
	dir := t.TempDir()
	disk, socket := filepath.Join(dir, "data.raw"), filepath.Join(dir, "tpm")
	network.Run(t, "truncate", "--size=64M", disk)
	vm := network.NewVM(t, lab.VMSpec{Spec: node.Spec, QEMUArgs: []string{
		"-drive", "if=none,id=data,format=raw,file=" + disk, "-device", "virtio-blk-pci,drive=data,serial=data",
		"-chardev", "socket,id=swtpm,path=" + socket, "-tpmdev", "emulator,id=tpm,chardev=swtpm",
		"-device", "tpm-tis,tpmdev=tpm",
	}})
	powerOnWith := func(state string) {
		vm.PowerOff(t)
		startTPM(t, network, socket, state)
		vm.PowerOn(t)
	}

	own := t.TempDir()
	powerOnWith(own)
	if source := vm.Await(t, patience, mounted); source != "/dev/mapper/data" {
		t.Fatalf("the folder is mounted from %s", source)
	}
	vm.Run(t, "echo "+secret+" >/var/lib/data/file && sync")

	powerOnWith(own)
	vm.Await(t, patience, mounted)
	vm.Expect(t, "cat /var/lib/data/file", secret)

	powerOnWith(t.TempDir())
	vm.Await(t, patience, `journalctl -b -u clevis-luks-askpass -o cat | grep 'Loading jwk to TPM2 failed'`)
	vm.Expect(t, mounted+" || true", "")
	raw, err := os.ReadFile(disk)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.HasPrefix(raw, []byte("LUKS")) || bytes.Contains(raw, []byte(secret)) {
		t.Error("the disk is not encrypted")
	}
}

// startTPM serves one run of QEMU. The state folder holds the TPM's seeds, so an empty one is another TPM.
func startTPM(t *testing.T, network *lab.Network, socket, state string) {
	own := filepath.Join(t.TempDir(), "socket")
	network.Start(t, "swtpm", "socket", "--tpm2", "--tpmstate", "dir="+state,
		"--ctrl", "type=unixio,path="+own, "--terminate")
	lab.Eventually(t, time.Minute, func() error { return os.Rename(own, socket) })
}
