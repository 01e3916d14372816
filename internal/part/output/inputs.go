package output

import (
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
	if len(paths) == 0 {
		return nil
	}
	return inputs.Guard().Check(paths...)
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
