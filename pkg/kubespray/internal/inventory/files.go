package inventory

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parbake/parbake/pkg/diag"
)

const (
	vaultHeader    = "$ANSIBLE_VAULT;"
	maxFolderDepth = 16
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readText returns a file as UTF-8 with Unix line ends, whichever way it was saved.
// Bytes that are not UTF-8 stay, for the parsers to report.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fileError(path, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return "", fileError(path, err)
	}
	if len(data) > maxFileSize {
		return "", errorAt(diag.Position{File: path}, "the file is larger than %d MiB", maxFileSize>>20)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return "", fileError(path, err)
	}
	return lineEnds.Replace(string(data)), nil
}

func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return errorAt(diag.Position{File: path}, "%v", err)
}

// isFolder tells a folder from a file, for a path that was found in the
// inventory rather than named by the user. It refuses a link that leads out of
// the inventory, and anything such as a pipe that reading could hang on.
func (inv *Inventory) isFolder(path string) (bool, error) {
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if err := inv.confine(path); err != nil {
			return false, err
		}
		info, err = os.Stat(path)
	}
	if err != nil {
		return false, fileError(path, err)
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return false, errorAt(diag.Position{File: path}, "neither a file nor a folder")
	}
	return info.IsDir(), nil
}

func (inv *Inventory) confine(link string) error {
	root, errRoot := realPath(inv.Dir)
	target, errTarget := realPath(link)
	here, errHere := realPath(filepath.Dir(link))
	if err := errors.Join(errRoot, errTarget, errHere); err != nil {
		return fileError(link, err)
	}
	if !within(root, target) {
		return errorAt(diag.Position{File: link},
			"this link leads out of the inventory, and nothing is read from outside it; "+
				"import a copy made with `cp -rL`")
	}
	if within(target, here) {
		return errorAt(diag.Position{File: link}, "this link leads back to a folder that holds it")
	}
	return nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// walk lists the files below a folder in Ansible's order. skip is asked about
// each name before the thing itself is touched, and enter about each folder.
func (inv *Inventory) walk(dir string, depth int, skip, enter func(path string) bool) ([]string, error) {
	if depth > maxFolderDepth {
		return nil, errorAt(diag.Position{File: dir}, "folders are nested more than %d deep", maxFolderDepth)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fileError(dir, err)
	}
	var files []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if isHidden(entry.Name()) || skip(path) {
			continue
		}
		folder, err := inv.isFolder(path)
		switch {
		case err != nil:
			return nil, err
		case !folder:
			files = append(files, path)
		case enter(path):
			below, err := inv.walk(path, depth+1, skip, enter)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		}
	}
	return files, nil
}

func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~")
}
