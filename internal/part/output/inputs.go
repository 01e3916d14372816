package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const secretsSuffix = ".secrets.yaml"

// isSecretsName reports whether a name is that of a secrets file, of whichever cluster.
func isSecretsName(name string) bool { return strings.HasSuffix(name, secretsSuffix) }

// An Input is a file that a command reads, or that a later one will.
type Input struct {
	Path string
	// Role completes "it is ...", such as "the cluster file".
	Role string
}

// Inputs are the files that no output may replace. They need not exist yet.
type Inputs []Input

// Argument is the input that a command line names, if it names any. "-" is standard input.
func Argument(path, role string) Inputs {
	switch path {
	case "":
		return nil
	case "-":
		path = "/dev/stdin" // which the shell may have opened on a file
	}
	return Inputs{{Path: path, Role: role}}
}

// FilesUnder returns path and, if it is a folder, all that it holds. What cannot be listed is left out.
func FilesUnder(path string) []string {
	var files []string
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, _ fs.DirEntry, _ error) error {
		files = append(files, filepath.Join(path, name))
		return nil
	})
	return files
}

// Check returns an error that names the clash, if any of the paths is no place for an output.
func (inputs Inputs) Check(paths ...string) error {
	located := make([]locatedInput, len(inputs))
	for i, input := range inputs {
		located[i] = locate(input)
	}
	for _, path := range paths {
		existing, err := os.Lstat(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return cannotWrite(path, err)
		}
		if obstacle := obstacleAt(path, existing, located); obstacle != "" {
			return fmt.Errorf("will not write %s: it is %s; choose another output", path, obstacle)
		}
	}
	return nil
}

// obstacleAt describes what stands in the way at path. existing is nil if nothing is there.
func obstacleAt(path string, existing fs.FileInfo, inputs []locatedInput) string {
	target := existing
	if existing != nil && existing.Mode()&fs.ModeSymlink != 0 {
		target, _ = os.Stat(path) // nil for a link that leads nowhere
	}
	for _, input := range inputs {
		if !input.isAt(path, target) {
			continue
		}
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

// locatedInput knows an input whichever path leads to it: by its inode, or while
// it does not exist, by its folder's inode and its name.
type locatedInput struct {
	Input
	file, folder fs.FileInfo
	name         string
}

func locate(input Input) locatedInput {
	located := locatedInput{Input: input}
	if file, err := os.Stat(input.Path); err == nil {
		located.file = file
		return located
	}
	path := Follow(input.Path)
	if folder, err := os.Stat(folderOf(path)); err == nil {
		located.folder, located.name = folder, filepath.Base(path)
	}
	return located
}

func (input locatedInput) isAt(path string, existing fs.FileInfo) bool {
	if existing != nil {
		return os.SameFile(input.file, existing)
	}
	// macOS does not tell names apart by case.
	if !strings.EqualFold(input.name, filepath.Base(path)) {
		return false
	}
	folder, err := os.Stat(folderOf(path))
	return err == nil && os.SameFile(input.folder, folder)
}

// Follow returns where a symbolic link leads, even if nothing is there yet. Any other path stays as it is.
func Follow(path string) string {
	const maxLinks = 40 // as in Linux
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = inFolder(folderOf(path), target)
		}
		path = target
	}
	return path
}
