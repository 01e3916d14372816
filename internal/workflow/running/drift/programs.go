package drift

import (
	"path"
	"slices"

	"github.com/parbake/parbake/internal/part/downloads"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

// cniPlugins are those of the CNI archive that flannel and the runtime call. Other network plugins bring their own
// builds of them, so it counts only that they are there.
var cniPlugins = []string{"bridge", "host-local", "loopback", "portmap"}

func (w *Wanted) downloads() []downloads.Line {
	return downloads.Parse(string(w.Contents(downloads.ListPath)))
}

// comparePrograms adds a step for each program to install, and goals for the stamps. It returns the programs' paths.
func (c *comparison) comparePrograms() map[string]bool {
	stamps := c.readChildren(downloads.StampDir)
	for at := range stamps {
		c.goals[at] = goal{bookkeeping: true}
	}
	programs := map[string]bool{}
	for _, line := range c.downloads() {
		stepsBefore := len(c.steps)
		installedAt := c.installedAt(line, stamps)
		for _, listed := range line.Programs() {
			at := c.os.RealPath(listed)
			programs[at] = true
			if !line.IsWholeArchive() {
				delete(c.goals, at) // the download replaces a snippet's file
			}
			c.holdProgram(line, listed, installedAt)
		}
		stamp := fileGoal(line.String(), fileAccess)
		stamp.bookkeeping = true
		if len(c.steps) > stepsBefore {
			c.installs = append(c.installs, line)
			stamp.renew = true // it must be newer than its programs
		}
		c.goals[line.Stamp()] = stamp
	}
	return programs
}

// installedAt returns the time of a stamp that stands for the line's programs, or zero if the node has none.
func (c *comparison) installedAt(line downloads.Line, stamps map[string]string) float64 {
	if _, stamped := stamps[line.Stamp()]; stamped {
		return c.stat(line.Stamp()).modified
	}
	for _, at := range sortedKeys(stamps) {
		for _, installed := range downloads.Parse(stamps[at]) {
			if c.bringsTheSame(line, installed) {
				return c.stat(at).modified
			}
		}
	}
	return 0
}

func (c *comparison) bringsTheSame(line, installed downloads.Line) bool {
	likeness := line.Likeness(installed)
	if likeness == downloads.SameIfPinHolds {
		return c.digest("sha256", c.os.RealPath(line.Target)) == line.SHA256
	}
	return likeness == downloads.Same
}

// holdProgram hashes nothing, since the programs of one node come to hundreds of megabytes.
func (c *comparison) holdProgram(line downloads.Line, listed string, installedAt float64) {
	at := c.os.RealPath(listed)
	edit := transaction.Edit{Path: at, Kind: transaction.Copy, Source: downloadedDir(line) + "/" + path.Base(at)}
	files := []file{c.stat(at)}
	if line.IsWholeArchive() {
		edit.Source = downloadedDir(line)
		files = nil
		for _, plugin := range cniPlugins {
			files = append(files, c.stat(at+"/"+plugin))
		}
	}

	d := Difference{Name: listed, How: Changed, Effect: c.effectOf(listed)}
	switch {
	case slices.ContainsFunc(files, func(f file) bool { return f.kind == nothing }):
		d.How = Missing
	case installedAt == 0:
		d.Detail = "another download"
	case line.IsWholeArchive():
		return
	case files[0].kind != regular || files[0].modified > installedAt:
		d.Detail = "replaced since it was downloaded"
	case files[0].fileMode()&0o122 != 0o100 || files[0].uid != "0":
		d.Detail = "mode " + files[0].mode + " and owner " + files[0].user + ", not 0755 and root"
	default:
		return
	}
	c.steps = append(c.steps, step{Difference: d, cause: listed, edits: []transaction.Edit{edit}})
}
