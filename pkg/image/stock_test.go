package image_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"

	"github.com/parbake/parbake/internal/part/initrd"
)

// These tests cover the kinds that need no helper program. Disks and the Flatcar
// ISO are tested in the e2e module.

const (
	stockArguments = "coreos.liveiso=test ignition.firstboot ignition.platform.id=metal"
	argumentsRoom  = 128
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t *testing.T, data ...[]byte) string {
	name := filepath.Join(t.TempDir(), "stock")
	if err := os.WriteFile(name, slices.Concat(data...), 0o444); err != nil {
		t.Fatal(err)
	}
	return name
}

func gzipped(data []byte) []byte {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	must(w.Write(data))
	w.Close()
	return buf.Bytes()
}

func flatcarInitrd() []byte { return must(initrd.Gzip("usr.squashfs", []byte("hsqs"))) }

func fcosInitrd() []byte {
	return append(must(initrd.XZ("init", []byte("#!"))), must(initrd.Gzip("etc/coreos-live-initramfs", nil))...)
}

func argumentsArea(line string) string {
	return line + "\n" + strings.Repeat("#", argumentsRoom-len(line)-1)
}

func fcosISO(t *testing.T) []byte {
	return makeISO(t, map[string]string{
		"images/ignition.img": string(make([]byte, 256<<10)),
		"coreos/igninfo.json": `{"file": "images/ignition.img"}`,
		"coreos/kargs.json": `{"default": "` + stockArguments + `", "size": 128, "files": [
			{"path": "EFI/fedora/grub.cfg", "offset": 6, "pad": "#", "end": "\n"},
			{"path": "isolinux/isolinux.cfg", "offset": 7}]}`,
		"EFI/fedora/grub.cfg":   "linux " + argumentsArea(stockArguments) + "\n",
		"isolinux/isolinux.cfg": "append " + argumentsArea(stockArguments) + "\n",
	})
}

func makeISO(t *testing.T, files map[string]string) []byte {
	tree := t.TempDir()
	for name, text := range files {
		name = filepath.Join(tree, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	out := must(os.Create(filepath.Join(t.TempDir(), "iso")))
	defer out.Close()
	iso := must(iso9660.Create(file.New(out, false), 0, 0, 2048, tree))
	if err := iso.Finalize(iso9660.FinalizeOptions{RockRidge: true}); err != nil {
		t.Fatal(err)
	}
	data := must(os.ReadFile(out.Name()))
	return append(data, make([]byte, -len(data)&2047)...)
}
