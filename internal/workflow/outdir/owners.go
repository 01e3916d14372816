package outdir

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/internal/workflow/report"
	"github.com/parbake/parbake/pkg/diag"
)

// unknownCommand has the files of a manifest from before manifests named commands.
const unknownCommand = ""

// A change is what a commit does to the list of a folder's files.
type change struct {
	// kept are the earlier files that stay as they are, by the command that wrote them.
	kept map[string]Listing
	// removed are this command's stale files.
	removed []string
	// problems are about the files of other commands.
	problems diag.List
}

// plan sorts the files of the earlier manifest. Those of another command are never stale.
func (w *Writer) plan(stale func(name string) bool) change {
	c := change{kept: map[string]Listing{}}
	earlier := w.previous.byCommand()
	for _, command := range slices.Sorted(maps.Keys(earlier)) {
		ours := command == w.options.Command || command == unknownCommand
		var kept, replaced []string
		for _, name := range earlier[command].Files {
			_, written := slices.BinarySearch(w.files, name)
			switch {
			case !ours && !w.exists(name): // the user has removed it, so it is forgotten
			case written:
				replaced = append(replaced, name)
			case ours && stale(name):
				c.removed = append(c.removed, name)
			default:
				kept = append(kept, name)
			}
		}
		if len(kept) > 0 {
			c.kept[command] = Listing{Complete: earlier[command].Complete, Files: kept}
		}
		if !ours {
			c.problems = append(c.problems, w.sharedWith(command, kept, replaced)...)
		}
	}
	return c
}

func (w *Writer) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(w.dir, name))
	return err == nil
}

func (w *Writer) sharedWith(command string, kept, replaced []string) (problems diag.List) {
	at := diag.Position{File: w.dir}
	if len(replaced) > 0 {
		problems.Add(rule.FolderShared.Problem(at, "",
			"this replaces %s from parbake %s, such as %s; give each command a folder of its own",
			report.Count(len(replaced), "file"), command, replaced[0]))
	}
	if len(kept) > 0 {
		problems.Add(rule.FolderShared.AsNote().Problem(at, "",
			"this does not update %s from parbake %s, such as %s; run that again if the cluster has changed",
			report.Count(len(kept), "file"), command, kept[0]))
	}
	return problems
}

// manifest lists the kept files, and adds some to those of one command.
func (c change) manifest(command string, added Listing) Manifest {
	commands := maps.Clone(c.kept)
	if kept, ok := commands[command]; ok {
		// Files kept from an interrupted run may be of either generation.
		added = Listing{Complete: added.Complete && kept.Complete, Files: slices.Concat(added.Files, kept.Files)}
	}
	commands[command] = added

	m := Manifest{Listing: Listing{Complete: true}, Commands: commands}
	for _, listing := range commands {
		slices.Sort(listing.Files)
		m.Complete = m.Complete && listing.Complete
		m.Files = append(m.Files, listing.Files...)
	}
	slices.Sort(m.Files)
	return m
}
