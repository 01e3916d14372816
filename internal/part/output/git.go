package output

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const ignoreFile = ".gitignore"

// IgnoreAll hides a scratch folder from git, in case a run that is killed leaves it behind.
func IgnoreAll(scratch string) error {
	return os.WriteFile(inFolder(scratch, ignoreFile), []byte("*\n"), 0o600)
}

// KeepOutOfGit names each file in the .gitignore beside it, which overrules those further
// up and hides no other file. It refuses a file that git tracks, since git ignores none of those.
// A user who wants one in git says so there, with the line !/NAME.
func KeepOutOfGit(paths ...string) error {
	names := map[string][]string{}
	for _, path := range paths {
		folder := folderOf(path)
		names[folder] = append(names[folder], filepath.Base(path))
	}
	var changed []*ignoreList
	for _, folder := range slices.Sorted(maps.Keys(names)) {
		list := readIgnoreList(folder)
		tracked := gitFiles(folder, "--cached")
		for _, name := range slices.Sorted(slices.Values(names[folder])) {
			if list.lines["!"+patternOf(name)] {
				continue
			}
			if tracked[name] {
				return fmt.Errorf("will not write %s: it would hold credentials, and git tracks it; "+
					"choose another output, or run git rm --cached on it", inFolder(folder, name))
			}
			list.add(name)
		}
		changed = append(changed, list)
	}
	for _, list := range changed {
		if err := list.save(); err != nil {
			return err
		}
	}
	return nil
}

// KeepExistingOutOfGit is KeepOutOfGit for a credential that is only read, such as restored
// secrets. It does nothing unless git add would pick the file up as new, and reports whether it did.
func KeepExistingOutOfGit(path string) (bool, error) {
	path = Follow(path)
	folder, name := folderOf(path), filepath.Base(path)
	if !gitFiles(folder, "--others", "--exclude-standard")[name] {
		return false, nil
	}
	list := readIgnoreList(folder)
	if list.lines["!"+patternOf(name)] {
		return false, nil
	}
	list.add(name)
	return true, list.save()
}

// gitFiles returns the files directly in a folder that git ls-files selects. There are
// none outside a repository, or without git.
func gitFiles(folder string, selection ...string) map[string]bool {
	args := slices.Concat([]string{"-c", "core.fsmonitor=", "ls-files", "-z"}, selection, []string{"--", ":(glob)*"})
	git := exec.Command("git", args...)
	git.Dir = folder
	listed, _ := git.Output()
	files := map[string]bool{}
	for name := range strings.SplitSeq(string(listed), "\x00") {
		files[name] = true
	}
	return files
}

// ignoreList is one folder's .gitignore, to which lines are only ever added.
type ignoreList struct {
	folder string
	lines  map[string]bool
	// final holds the lines that no later negation can undo.
	final        map[string]bool
	unterminated bool
	added        []string
	// unusable says why the file cannot be added to.
	unusable error
}

func readIgnoreList(folder string) *ignoreList {
	list := &ignoreList{folder: folder, lines: map[string]bool{}, final: map[string]bool{}}
	path := inFolder(folder, ignoreFile)
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		list.unusable = fmt.Errorf("%s is not a regular file, so git does not read it", path)
		return list
	}
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		list.unusable = err
	}
	for line := range strings.Lines(string(text)) {
		list.unterminated = !strings.HasSuffix(line, "\n")
		line = strings.TrimRight(line, "\r\n")
		if strings.HasPrefix(line, "!") {
			clear(list.final)
		}
		list.lines[line] = true
		list.final[line] = true
	}
	return list
}

func (l *ignoreList) add(name string) {
	if pattern := patternOf(name); !l.final[pattern] {
		l.final[pattern] = true
		l.added = append(l.added, pattern)
	}
}

func (l *ignoreList) save() error {
	if len(l.added) == 0 {
		return nil
	}
	err := l.unusable
	if err == nil {
		err = l.appendLines()
	}
	// In a shared folder such as /tmp the list may be another user's, and no git reads it.
	if err != nil && inRepository(l.folder) {
		return fmt.Errorf("cannot keep credentials out of git: %w", err)
	}
	return nil
}

func (l *ignoreList) appendLines() error {
	text := strings.Join(l.added, "\n") + "\n"
	if l.unterminated {
		text = "\n" + text
	}
	// One appending write loses no line that another run adds at the same time.
	file, err := os.OpenFile(inFolder(l.folder, ignoreFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func inRepository(folder string) bool {
	git := exec.Command("git", "rev-parse", "--show-toplevel")
	git.Dir = folder
	return git.Run() == nil
}

// A line cannot hold a line break, so "?" stands in for one.
var patternEscaper = strings.NewReplacer(
	`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?",
)

// patternOf matches one name in one folder. That of a secrets file also holds after the cluster is renamed.
func patternOf(name string) string {
	if isSecretsName(name) {
		return "*" + secretsSuffix
	}
	return "/" + patternEscaper.Replace(name)
}
