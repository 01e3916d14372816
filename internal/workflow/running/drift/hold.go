package drift

import (
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

// hold compares one path with its goal, and adds the step that closes the gap, if there is one.
func (c *comparison) hold(at string, g goal) {
	found := c.present(at)
	faults := c.faults(at, g, found)
	if len(faults) == 0 {
		return
	}
	s := step{bookkeeping: g.bookkeeping, cause: g.cause}
	s.Difference = Difference{Name: at, How: Changed, Detail: strings.Join(faults, "; "), Effect: c.effectOf(g.cause)}
	// A path keeps the name that the config gives it.
	if g.cause != "" && c.os.RealPath(g.cause) == at {
		s.Name = g.cause
	}
	switch {
	case found.kind == nothing:
		s.How, s.Detail = Missing, ""
	case g.kind == nothing:
		s.How, s.Detail = Unwanted, ""
		c.leaveParents(at)
	}

	if found.kind == directory && g.kind != directory {
		folders, empty := c.emptied(at)
		if !empty {
			c.refuse(s.Name, s.How, "a directory with files that are not parbake's; move them away")
			return
		}
		for _, folder := range folders {
			s.edits = append(s.edits, transaction.Edit{Path: folder, Kind: transaction.Absent})
		}
	}
	s.edits = append(s.edits, g.edit(at))
	s.fetches = fetchFile(at, g.fetch)
	c.steps = append(c.steps, s)
}

// present returns what is at a path. Nothing is below a link that is to become a directory.
func (c *comparison) present(at string) file {
	found := c.stat(at)
	for dir := range platform.Parents(at) {
		if c.goals[dir].kind == directory && c.stat(dir).kind != directory {
			return file{}
		}
	}
	return found
}

func (c *comparison) faults(at string, g goal, found file) (faults []string) {
	switch g.kind {
	case hardLink:
		if found.kind == nothing || found.inode != c.stat(g.target).inode || c.isEdited(g.target) {
			return []string{"no hard link to " + g.target}
		}
		return nil
	case regular:
		if !c.hasContents(at, g) || g.renew {
			faults = append(faults, "other contents")
		}
		if other := c.namesOfFiles[found.inode]; found.kind == regular && other != "" {
			faults = append(faults, "a hard link to "+other)
		}
		c.namesOfFiles[found.inode] = at
	case symlink:
		if found.target != g.target {
			faults = append(faults, "a link to "+found.target+", not to "+g.target)
		}
	}
	if found.kind != g.kind {
		return []string{string(found.kind) + ", not " + string(g.kind)}
	}
	if len(g.faults(found)) > 0 {
		faults = append(faults, c.excuse(at, g.access, found).faults(found)...)
	}
	return faults
}

func (c *comparison) hasContents(at string, g goal) bool {
	switch {
	case g.copyOf == at:
		return true
	case g.fetch != nil:
		return false
	case g.copyOf != "":
		return c.digest("sha256", at) == c.digest("sha256", g.copyOf)
	}
	return c.digest("sha256", at) == sha256Of(g.contents)
}

func (c *comparison) isEdited(at string) bool {
	return slices.ContainsFunc(c.steps, func(s step) bool {
		return slices.ContainsFunc(s.edits, func(e transaction.Edit) bool { return e.Path == at })
	})
}

// emptied reports whether all files below a directory are to go, and returns the folders that it then still has.
func (c *comparison) emptied(dir string) (folders []string, empty bool) {
	children := c.sample(dir)
	for at, child := range children {
		if g, isOurs := c.goals[at]; child.kind != directory && (!isOurs || g.kind != nothing) {
			return nil, false
		}
	}
	for _, at := range sortedKeys(children) {
		if children[at].kind != directory {
			continue
		}
		below, empty := c.emptied(at)
		if !empty {
			return nil, false
		}
		folders = append(append(folders, at), below...)
	}
	return folders, true
}
