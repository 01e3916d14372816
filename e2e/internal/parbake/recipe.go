package parbake

import (
	"regexp"
	"strings"
	"testing"
)

// A Recipe is one section of docs/recipes.md.
type Recipe struct {
	// Settings is its cluster file, or the part of one.
	Settings string
	// Files holds the side files by name.
	Files map[string]string
	// Commands are to be run beside the cluster file.
	Commands string
}

var codeBlock = regexp.MustCompile("(?ms)^```(yaml|sh) ?(\\S*)\n(.*?)^```")

// ReadRecipe takes the code blocks under a heading.
func ReadRecipe(tb testing.TB, heading string) Recipe {
	tb.Helper()
	_, section, _ := strings.Cut(string(readFile(tb, Checkout("docs", "recipes.md"))), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	recipe := Recipe{Files: map[string]string{}}
	for _, block := range codeBlock.FindAllStringSubmatch(section, -1) {
		switch language, file, text := block[1], block[2], block[3]; {
		case language == "sh":
			recipe.Commands += text
		case file != "":
			recipe.Files[file] = text
		default:
			recipe.Settings = text
		}
	}
	if recipe.Settings == "" {
		tb.Fatalf("docs/recipes.md has no settings under %q", heading)
	}
	return recipe
}

// WriteFiles puts files beside the cluster file.
func (c *Cluster) WriteFiles(tb testing.TB, files map[string]string) {
	tb.Helper()
	for name, text := range files {
		c.WriteFile(tb, name, []byte(text))
	}
}
