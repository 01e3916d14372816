package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Guard knows inputs whichever path leads to them. It looks at each only once, however many places it checks.
type Guard struct {
	present []presentInput
	absent  []absentInput
}

// A presentInput is known by its inode.
type presentInput struct {
	Input
	file fs.FileInfo
}

// An absentInput does not exist yet, and is known by its folder's inode and its name.
type absentInput struct {
	Input
	folder fs.FileInfo
	name   string
}

// Guard looks up the inputs as they are at this moment.
func (inputs Inputs) Guard() *Guard {
	var g Guard
	for _, input := range inputs {
		if file, err := os.Stat(input.Path); err == nil {
			g.present = append(g.present, presentInput{Input: input, file: file})
			continue
		}
		path := Follow(input.Path)
		if folder, err := os.Stat(folderOf(path)); err == nil {
			g.absent = append(g.absent, absentInput{Input: input, folder: folder, name: filepath.Base(path)})
		}
	}
	return &g
}

// Check returns an error that names the clash, if any of the paths is no place for an output.
func (g *Guard) Check(paths ...string) error {
	for _, path := range paths {
		existing, err := os.Lstat(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return cannotWrite(path, err)
		}
		if obstacle := g.obstacleAt(path, existing); obstacle != "" {
			return fmt.Errorf("will not write %s: it is %s; choose another output", path, obstacle)
		}
	}
	return nil
}

// obstacleAt describes what stands in the way at path. existing is nil if nothing is there.
func (g *Guard) obstacleAt(path string, existing fs.FileInfo) string {
	target := existing
	if existing != nil && existing.Mode()&fs.ModeSymlink != 0 {
		target, _ = os.Stat(path) // nil for a link that leads nowhere
	}
	if input, found := g.inputAt(path, target); found {
		if input.Path == path {
			return input.Role
		}
		return input.Role + ", " + input.Path
	}
	name := filepath.Base(path)
	switch {
	case name == ignoreFile:
		return "the file that keeps credentials out of git"
	case existing == nil:
		return ""
	case existing.Mode()&fs.ModeSymlink != 0:
		return "a symbolic link"
	case existing.IsDir():
		return "a folder, not a regular file"
	case !existing.Mode().IsRegular():
		return "a device, pipe or socket, not a regular file"
	case isSecretsName(name):
		return "a cluster's secrets file"
	}
	return ""
}

// inputAt returns the input that path leads to. target is the file there, or nil.
func (g *Guard) inputAt(path string, target fs.FileInfo) (Input, bool) {
	if target != nil {
		for i := range g.present {
			if os.SameFile(g.present[i].file, target) {
				return g.present[i].Input, true
			}
		}
		return Input{}, false
	}
	name := filepath.Base(path)
	for _, input := range g.absent {
		// macOS does not tell names apart by case.
		if !strings.EqualFold(input.name, name) {
			continue
		}
		if folder, err := os.Stat(folderOf(path)); err == nil && os.SameFile(input.folder, folder) {
			return input.Input, true
		}
	}
	return Input{}, false
}
