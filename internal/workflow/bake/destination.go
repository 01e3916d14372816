package bake

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/pkg/image"
)

// A destination is the file or folder that images go to.
type destination struct {
	path     string
	isFolder bool
	// inputs are the files that no image may replace.
	inputs output.Inputs
}

// place names a job's output, or takes the disk's format from the name that it was given.
func (d destination) place(j *job, stock image.Info) error {
	if d.isFolder {
		name := strings.TrimSuffix(filepath.Base(j.name), ".ign")
		j.out = filepath.Join(d.path, name+"."+extensionOf(stock, j.options.Format))
		return nil
	}
	j.out = d.path
	extension := strings.ToLower(filepath.Ext(d.path))
	switch extension {
	case ".qcow2":
		j.options.Format = cmp.Or(j.options.Format, image.QCOW2)
	case ".raw", ".bin":
		j.options.Format = cmp.Or(j.options.Format, image.Raw)
	case ".iso":
		if stock.Kind != image.ISO {
			return fmt.Errorf("%s would be a %s, not an ISO; bake the vendor's ISO, or choose another name",
				d.path, stock)
		}
	case ".xz", ".bz2", ".gz", ".zst", ".vmdk", ".vhd", ".vhdx", ".vdi", ".ova":
		if stock.Kind != image.Initrd {
			return fmt.Errorf("bake does not write %s files; "+
				"name the output .raw, .qcow2 or .iso, and convert it afterwards", extension)
		}
	}
	return nil
}

func extensionOf(stock image.Info, wanted image.Format) string {
	switch stock.Kind {
	case image.ISO:
		return "iso"
	case image.Initrd:
		return "img"
	}
	return string(cmp.Or(wanted, stock.Format))
}

// prepare refuses the images as a whole if any has no place, and keeps them out of git.
func (d destination) prepare(jobs []job) error {
	var paths []string
	for _, j := range jobs {
		paths = append(paths, j.out)
	}
	if d.isFolder {
		if _, err := d.inputs.MkdirAll(d.path, 0o700); err != nil {
			return err
		}
	}
	if err := d.inputs.Check(paths...); err != nil {
		return err
	}
	return output.KeepOutOfGit(paths...)
}

func namesFolder(path string) bool { return strings.HasSuffix(path, "/") || isFolder(path) }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// nearestFolder returns path, or the closest folder above it that exists.
func nearestFolder(path string) string {
	for !isFolder(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}
