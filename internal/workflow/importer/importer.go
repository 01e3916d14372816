// Package importer saves the cluster file that an import has made.
package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/kubespray"
)

// Options say what was imported, and to which Path.
type Options struct {
	kubespray.Options
	Inventory string
	// Force replaces a file that a person has edited.
	Force bool
}

// Save replaces an earlier import, so that one can adjust the inventory and try again, but not a person's work.
func Save(file []byte, opts Options) error {
	path := opts.Path
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; name the cluster file to write, or - for standard output", path)
	}
	var inputs output.Inputs
	// An earlier import may stand in the inventory's folder.
	if !isClusterFile(path) {
		inputs = opts.inputs()
	}
	if err := inputs.Check(path); err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(old) > 0 && !kubespray.Unedited(old) && !opts.Force {
		return fmt.Errorf("%s exists and is not an unedited import; "+
			"choose another name with -o, or pass --force to replace it", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return inputs.WriteFile(path, file, 0o644)
}

// inputs lists the files that not even Force replaces.
func (o Options) inputs() output.Inputs {
	roots := []string{o.Inventory}
	for _, folder := range []string{"group_vars", "host_vars"} {
		roots = append(roots, filepath.Join(filepath.Dir(o.Inventory), folder))
	}
	for _, vars := range o.ExtraVars {
		if file, ok := strings.CutPrefix(vars, "@"); ok {
			roots = append(roots, file)
		}
	}
	var inputs output.Inputs
	if filepath.Ext(o.Path) == ".lock" {
		inputs = append(inputs, output.Input{Path: o.Path, Role: "the name of a lock"})
	}
	for _, root := range roots {
		for _, path := range output.FilesUnder(root) {
			inputs = append(inputs, output.Input{Path: path, Role: "part of the inventory"})
		}
	}
	return inputs
}

func isClusterFile(path string) bool {
	text, err := yamldoc.ReadFile(path)
	if err != nil {
		return false
	}
	doc, _ := yamldoc.Parse(path, text)
	return doc.Field("version").IsSet() && doc.Field("name").IsSet()
}
