package main

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^ *```(\\w+)\n(.*?)^ *```")
	// commandLine takes a command up to any comment, pipe or redirection.
	commandLine = regexp.MustCompile(`(?m)(?:^\s*(?:\$ |sudo )?|\| )parbake ((?:"[^"]*"|'[^']*'|<\([^)]*\)|[^#|>&;\n])*)`)
	shellWord   = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|<\([^)]*\)|\S)+`)
	// needsTheWorld matches commands that need a network, an image, a repository or the user's own files.
	// They are checked against the command tree here, and run by the tests in e2e.
	needsTheWorld = regexp.MustCompile(`^(fetch|bake|serve|import) |--git |--secrets |\.(iso|img|qcow2|raw|bin)\b|\$`)
)

// TestDocs validates the cluster files of each page and runs its commands: in a copy of
// testdata/docs that has been built, or from init on in an empty folder.
func TestDocs(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	pages, _ := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	atTop, _ := filepath.Glob(filepath.Join(checkout, "*.md"))
	ran := 0
	for _, page := range append(pages, atTop...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			t.Setenv("HOME", t.TempDir())
			t.Chdir(t.TempDir())
			if err := os.CopyFS(".", os.DirFS(filepath.Join(checkout, "cmd/parbake/testdata/docs"))); err != nil {
				t.Fatal(err)
			}
			if strings.Contains(string(text), "parbake ") {
				runDocumented(t, "build cluster.yaml -o out")
			}
			for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
				ran += followBlock(t, block[1], block[2])
			}
		})
	}
	if ran == 0 {
		t.Error("no command was found in the docs")
	}
}

func followBlock(t *testing.T, language, text string) (ran int) {
	switch {
	case language == "yaml" && strings.HasPrefix(text, "version: 1"):
		if err := os.WriteFile("documented.yaml", []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		runDocumented(t, "validate documented.yaml")
	case language == "sh" || language == "console":
		for _, line := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
			if err := checkUsage(words(line[1])); err != nil {
				t.Errorf("parbake %s: %v", line[1], err)
			} else if !needsTheWorld.MatchString(line[1]) {
				if strings.HasPrefix(line[1], "init") {
					t.Chdir(t.TempDir())
				}
				runDocumented(t, line[1])
				ran++
			}
		}
	}
	return ran
}

func words(line string) []string {
	args := shellWord.FindAllString(line, -1)
	for i := range args {
		args[i] = strings.NewReplacer(`"`, "", "'", "").Replace(args[i])
	}
	return args
}

func checkUsage(args []string) error {
	root := newRootCommand(&app{})
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(args)
	if err != nil || slices.Contains(rest, "--help") || slices.Equal(args, []string{"--version"}) {
		return err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func runDocumented(t *testing.T, line string) {
	t.Helper()
	var out bytes.Buffer
	args := words(line)
	for i, arg := range args {
		// Nothing may be written outside the page's folder. Only these two take paths on a node.
		if option, value, _ := strings.Cut(arg, "="); args[0] != "show" && args[0] != "explain" && !filepath.IsLocal(cmp.Or(value, arg)) {
			args[i] = strings.TrimPrefix(option+"=", arg+"=") + "elsewhere-" + filepath.Base(arg)
		}
	}
	code := (&app{stdin: strings.NewReader(""), stdout: &out, stderr: &out}).run(t.Context(), args)
	if code != 0 && (args[0] != "diff" || code != exitDifferent) {
		t.Errorf("parbake %s: exit code %d\n%s", line, code, &out)
	}
}
