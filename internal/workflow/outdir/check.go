package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/parbake/parbake/internal/part/output"
)

// Check refuses a folder that Open would refuse. It makes none: to remove it again could trip another run.
func Check(dir string, inputs output.Inputs) error {
	dir = filepath.Clean(dir)
	nearest := dir
	var missing []string
	for nearest != filepath.Dir(nearest) {
		if _, err := os.Lstat(nearest); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, nearest)
		nearest = filepath.Dir(nearest)
	}
	if err := inputs.Check(missing...); err != nil {
		return err
	}
	if info, err := os.Stat(nearest); err != nil {
		return err
	} else if !info.IsDir() {
		return fmt.Errorf("%s is not a folder; choose another output", nearest)
	}
	if err := unix.Access(nearest, unix.W_OK|unix.X_OK); err != nil {
		return fmt.Errorf("cannot write in %s: %w", nearest, err)
	}
	if _, err := ReadManifest(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
