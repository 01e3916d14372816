package containers

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/containerd"
	"github.com/parbake/parbake/pkg/compile/internal/containerd/config"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// A daemon is a node's containerd, with the files that it loads.
type daemon struct {
	*merged.Config
	set      *config.Set
	settings []config.Placed
	// merges is set if parbake writes the files as one, in the version and with the names that suit the node.
	merges bool
}

func checkContainerd(c *merged.Config) {
	main, namedIn := mainFile(c)
	if main == containerd.ConfigPath && !containerd.IsCustomised(c.Snippets) {
		return
	}
	checkHostsFiles(c)
	set := config.Load(c.Entries, main, containerd.IsVersion1(c.Plan))
	if set == nil {
		if _, isWritten := c.Find(main); !isWritten && namedIn != nil {
			c.Report(rule.ContainerdUnreadFile, c.AtLine(namedIn, lineWith(namedIn, main)),
				"containerd would read %s, and not the kubelet's settings in %s; remove this, and put yours in %s",
				main, containerd.ConfigPath, containerd.DropInDir)
		}
		return
	}
	d := daemon{Config: c, set: set, settings: set.Settings(), merges: main == containerd.ConfigPath && set.CanMerge()}

	// After such a fault the later checks would only find it again, as a setting that is missing.
	if d.reports(d.checkSyntax) || d.reports(d.checkVersion) {
		return
	}
	d.checkImports()
	d.checkCRI(!d.reports(d.checkKeys))
}

func (d daemon) reports(check func()) bool {
	before := len(d.Problems)
	check()
	return len(d.Problems) > before
}

// mainFile returns the file that the unit gives containerd, and the unit's text that names it, if any does.
func mainFile(c *merged.Config) (main string, namedIn *entry.Text) {
	const unit = entry.UnitDir + "containerd.service"
	if !c.FromSnippet(unit) {
		return containerd.ConfigPath, nil
	}
	variable := c.OS.ContainerdConfigVariable
	var inVariable, inCommand *entry.Text
	var fromVariable, fromCommand string
	for _, text := range c.TextsUnder(unit) {
		options, _ := text.Options() // the checks of units report the error
		for _, o := range options {
			words := strings.FieldsFunc(o.Value, func(r rune) bool { return strings.ContainsRune(" \t\n\\\"'=", r) })
			switch o.Name {
			case "Environment":
				if value := wordAfter(words, variable); value != "" {
					fromVariable, inVariable = value, text
				}
			case "ExecStart":
				fromCommand, inCommand = cmp.Or(wordAfter(words, "--config"), wordAfter(words, "-c")), text
			}
		}
	}
	if inCommand == nil || strings.Trim(fromCommand, "${}") == variable && variable != "" {
		fromCommand, inCommand = fromVariable, inVariable
	}
	if !path.IsAbs(fromCommand) {
		return containerd.ConfigPath, nil
	}
	return path.Clean(fromCommand), inCommand
}

func wordAfter(words []string, word string) string {
	if i := slices.Index(words, word); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}

// lineWith returns the first line that holds a part, counted from 1.
func lineWith(text *entry.Text, part string) int {
	return lineAt(text.Contents, strings.Index(text.Contents, part))
}

func lineAt(text string, offset int) int {
	return strings.Count(text[:min(max(offset, 0), len(text))], "\n") + 1
}

// get returns the setting of that name that has the last word.
func (d daemon) get(name config.Key) (config.Placed, bool) {
	for _, s := range slices.Backward(d.settings) {
		if s.Name.Is(name) {
			return s, true
		}
	}
	return config.Placed{}, false
}

// first returns the first setting in a table.
func (d daemon) first(table config.Key) (config.Placed, bool) {
	for _, s := range d.settings {
		if s.Name.Under(table) {
			return s, true
		}
	}
	return config.Placed{}, false
}

// at returns the line of a setting. For one that is missing, it returns the main file.
func (d daemon) at(s config.Placed) merged.Place {
	if s.Source.Text == nil {
		return d.At("contents", d.set.Main().Path)
	}
	return d.AtLine(s.Source.Text, s.Line)
}

// spell returns a name as the main file must write it.
func (d daemon) spell(name config.Key) config.Key {
	version, _ := d.set.Main().Version()
	return name.In(version)
}

func (d daemon) release() string {
	if d.set.Containerd1 {
		return "containerd 1.7"
	}
	return "containerd 2"
}

// mayBeMended reports whether the node may get other files, or another containerd, than those that we see.
func (d daemon) mayBeMended() bool {
	return d.MergesAtBoot() || d.HasExtensions() || len(d.set.Unseen) > 0
}
