package units

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	gosystemd "github.com/coreos/go-systemd/v22/unit"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
	"github.com/parbake/parbake/pkg/compile/internal/verify/units/unitfile"
)

// faultReaders has a reader for each type of unit, since the type decides which sections a file may have.
var faultReaders = func() map[string]func(*entry.Text) []unitfile.Fault {
	readers := map[string]func(*entry.Text) []unitfile.Fault{}
	for section := range unitfile.Sections() {
		readers[section] = entry.Reader(func(contents string) []unitfile.Fault {
			return unitfile.Faults(unitfile.Read(contents), section)
		})
	}
	return readers
}()

// faultsOf returns the mistakes in a snippet's text. parbake's own have none, and are spared the search.
func (n *node) faultsOf(text *entry.Text, section string) []unitfile.Fault {
	if read := faultReaders[section]; read != nil && n.isUsers(text) {
		return read(text)
	}
	return nil
}

// checkLines reports the lines of a text that systemd ignores or misreads, and a text that it does not read at all.
func (n *node) checkLines(text *entry.Text) {
	owner := ownerOf(text.Path)
	section := unitfile.SectionOf("." + owner) // the dot lets in service.d
	if remedy := misplaced(text.Path, section); remedy != "" {
		if n.isMeantForSystemd(text) {
			n.Report(rule.UnitFileIgnored, n.At("path", text.Path), "systemd would not read %s; %s", text.Path, remedy)
		}
		return
	}
	if !isFamily(owner) && n.unit(owner).masked || strings.Contains(owner, "/") {
		return
	}
	for _, f := range n.faultsOf(text, section) {
		at := spot{text, f.Number}
		if f.Fatal {
			n.reportLine(f.Rule.WarningIf(true), at, "systemd would ignore %s from this line on: %s",
				path.Base(text.Path), f.Message)
		} else {
			n.reportLine(f.Rule, at, "%s", f.Message)
		}
	}
}

// misplaced gives the remedy for a path at which systemd looks for neither a unit nor a drop-in, or "".
func misplaced(file, section string) string {
	isDropIn := strings.Contains(file, ".d/")
	switch {
	case isDropIn && section == "":
		return "a folder of drop-ins has the unit's whole name, as in kubelet.service.d"
	case isDropIn && path.Ext(file) != ".conf":
		return "end its name with .conf"
	case section == "":
		return "end a unit's name with its type, as in .service, and put a drop-in in a folder such as a.service.d"
	}
	return ""
}

// isMeantForSystemd tells a unit from an environment file or a script that is kept beside one.
func (n *node) isMeantForSystemd(text *entry.Text) bool {
	lines := linesOf(text)
	isLinked := slices.ContainsFunc(n.Paths, func(p merged.Path) bool {
		return p.Target != nil && path.Base(*p.Target) == path.Base(text.Path)
	})
	return len(lines) > 0 && lines[0].Kind == unitfile.Header && !isLinked &&
		(lines[0].Section == "Unit" || faultReaders[lines[0].Section] != nil)
}

// checkLineLengths finds a line that a setting has made too long for Ignition. Butane has looked at the snippets'.
func checkLineLengths(c *merged.Config) {
	for _, u := range c.Systemd.Units {
		if u.Contents == nil || len(*u.Contents) < gosystemd.SYSTEMD_LINE_MAX {
			continue
		}
		file := entry.UnitDir + u.Name
		if _, err := c.TextAt(file).Options(); err != nil {
			c.Report(rule.UnitSyntax, placeOfLongLine(c, file),
				"Ignition cannot read %s, and would stop: %v; shorten the value", file, err)
		}
	}
}

func placeOfLongLine(c *merged.Config, file string) merged.Place {
	flags := c.Node.Kubelet().Flags
	if file != entry.UnitDir+"kubelet.service" || len(flags) == 0 {
		return c.At("contents", file)
	}
	byLength := func(a, b string) int { return cmp.Compare(len(flags[a]), len(flags[b])) }
	return c.AtSetting("kubernetes.extraArgs.kubelet." + slices.MaxFunc(slices.Sorted(maps.Keys(flags)), byLength))
}
