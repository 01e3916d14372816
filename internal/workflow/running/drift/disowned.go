package drift

import (
	"maps"
	"slices"

	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/record"
)

// aimAtDisowned sets a goal for each path that a record lists and the config does not write.
// Most are those of the node's earlier config. The rest are units that the config only enables or disables.
func (c *comparison) aimAtDisowned(programs map[string]bool) {
	disowned := map[string]string{}
	for _, listed := range c.listedPaths() {
		disowned[c.os.RealPath(listed)] = listed
	}
	maps.DeleteFunc(disowned, func(at, _ string) bool {
		_, isEntry := c.entries[at]
		_, hasGoal := c.goals[at]
		isBeyondReach := at == "/" || platform.VanishingTree(at) != "" || c.os.ReadOnlyTree(at) != ""
		return isEntry || hasGoal || programs[at] || isBeyondReach
	})

	parents := c.neededDirectories(programs)
	for _, at := range sortedKeys(disowned) {
		if g, ok := c.disownedGoal(at, disowned[at], parents[at]); ok {
			g.cause = disowned[at]
			c.goals[at] = g
		}
	}
}

// disownedGoal reports whether there is anything to aim at. If not, it has dealt with the path.
func (c *comparison) disownedGoal(at, listed string, isParent bool) (g goal, ok bool) {
	found, original := c.stat(at), c.original(at)
	switch {
	case found.kind == regular && c.os.HasOtherWriters(at):
		c.refuse(listed, Unwanted, "the system also writes this file, and has no copy of it")
		return goal{}, false
	case found.kind != directory && c.shipsFilesIn(at):
		c.refuse(listed, Changed, "it has replaced a directory of the system")
		return goal{}, false
	case slices.Contains(c.os.Shipped, at) && c.stat(c.os.PristineEtc).kind == nothing:
		c.refuse(listed, Changed, "this release has no "+c.os.PristineEtc+" to take the shipped file from")
		return goal{}, false
	case original.kind == regular || original.kind == symlink:
		return original, true
	case isParent || original.kind == directory || found.kind == directory && c.shipsDirectory(at):
		return c.directoryGoal(at, access{}), true
	case found.kind == directory:
		c.leave(at, listed)
		return goal{}, false
	case found.kind != nothing && c.os.MountOf(at) != "/etc", slices.Contains(c.os.ShippedLinks, at):
		return c.shippedTmpfiles().linkAt(at), true
	}
	return goal{}, true
}

// leave gives up a directory. Whatever else is in it stays, and keeps it.
func (c *comparison) leave(at, listed string) {
	c.leftovers[at] = true
	c.leaveParents(at)
	d := Difference{Name: listed, How: Unwanted, Detail: "it goes if it is empty", Effect: c.effectOf(listed)}
	if _, stillListed := c.Record.Paths[listed]; stillListed {
		d.Detail, d.Effect = "a directory stands where the config has a unit; remove it", record.Reimage
	}
	c.steps = append(c.steps, step{Difference: d, cause: listed})
}

// leaveParents gives up the directories that Ignition may have made only to hold a path.
func (c *comparison) leaveParents(at string) {
	for dir := range platform.Parents(at) {
		if c.shipsDirectory(dir) {
			return
		}
		c.leftovers[dir] = true
	}
}

// neededDirectories returns those that hold what the node is to have.
func (c *comparison) neededDirectories(programs map[string]bool) map[string]bool {
	needed := map[string]bool{}
	add := func(at string) {
		for dir := range platform.Parents(at) {
			needed[dir] = true
		}
	}
	for at, g := range c.goals {
		if g.kind != nothing {
			add(at)
		}
	}
	for at := range programs {
		add(at)
	}
	return needed
}

// prunable returns the leftovers that nothing needs, deepest first.
func (c *comparison) prunable() []string {
	needed := c.neededDirectories(nil)
	dirs := slices.DeleteFunc(sortedKeys(c.leftovers), func(dir string) bool {
		// Below a new link, the same name is another directory.
		for parent := range platform.Parents(dir) {
			if c.goals[parent].kind == symlink {
				return true
			}
		}
		return needed[dir] || c.goals[dir].kind != nothing
	})
	slices.Reverse(dirs)
	return dirs
}
