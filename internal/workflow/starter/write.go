package starter

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/internal/part/schema"
)

// SchemaFile is the name of the schema beside a cluster file.
const SchemaFile = "parbake.schema.json"

// Write creates a cluster file and its folder, and puts the schema beside it unless one is there.
// It never replaces a file.
func Write(path, text string) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	err := output.Create(path, []byte(text), 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and init never overwrites; name another file", path)
	}
	if err != nil {
		return err
	}
	err = output.Create(filepath.Join(folder, SchemaFile), schema.JSON, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
