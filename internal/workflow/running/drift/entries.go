package drift

import (
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/downloads"
	"github.com/parbake/parbake/internal/part/platform"
	"github.com/parbake/parbake/internal/part/record"
)

// aimAtEntries sets a goal for each file, directory and link of the config.
func (c *comparison) aimAtEntries() {
	adjustments := c.ownTmpfiles()
	for _, at := range sortedKeys(c.entries) {
		e := c.entries[at]
		g, possible := c.goalOf(at, e)
		if !possible {
			continue
		}
		if g.kind == regular || g.kind == directory {
			g.access = adjustments.accessOf(at).or(g.access)
		}
		g.cause = e.listed
		g.bookkeeping = at == record.Path && c.own.Digest != ""
		c.goals[at] = g
	}
}

// goalOf reports whether there is anything to aim at. If not, it has dealt with the entry.
func (c *comparison) goalOf(at string, e entry) (g goal, ok bool) {
	_, isOld := c.own.Paths[e.listed]
	if e.overwrite && !isOld && c.shipsFilesIn(at) {
		c.refuse(e.listed, Changed, "it replaces a directory of the system")
		return goal{}, false
	}
	switch e.kind {
	case symlink:
		return goal{kind: symlink, target: e.target, access: access{user: e.user, group: e.group}}, true
	case hardLink:
		return goal{kind: hardLink, target: c.os.RealPath(path.Clean(e.target))}, true
	case directory:
		return c.directoryGoal(at, e.access), true
	}
	return c.regularGoal(at, e)
}

// directoryGoal fills in what the config leaves open, which Ignition leaves as it finds it.
func (c *comparison) directoryGoal(at string, stated access) goal {
	g := goal{kind: directory, access: stated.or(directoryAccess)}
	if original := c.original(at); original.kind == directory {
		g.access = stated.or(original.access)
	}
	found := c.stat(at)
	if found.kind != directory || len(g.faults(found)) == 0 {
		return g
	}
	switch {
	case c.isMountPoint(at):
		g.access = found.access // they are those of the mounted file system
	case !inEtc(at) && (c.shipsDirectory(at) || c.holdsData(at)):
		g.access = stated.or(found.access) // a database, for one, takes over its folder
	}
	return g
}

func (c *comparison) regularGoal(at string, e entry) (g goal, ok bool) {
	g = goal{kind: regular, access: e.or(fileAccess)}
	parts := e.parts
	if !e.hasSource && !e.overwrite {
		if c.os.HasOtherWriters(at) {
			c.holdAppended(at, e)
			return goal{}, false
		}
		if original := c.original(at); original.kind == regular {
			g.access = e.or(original.access)
			if len(parts) == 0 {
				g.copyOf = original.copyOf
				return g, true
			}
			text, _ := c.read(original.copyOf)
			if len(text) != c.stat(original.copyOf).size {
				c.holdAppended(at, e) // it is no text
				return goal{}, false
			}
			parts = append([]part{{data: []byte(text)}}, parts...)
		}
	}

	contents, whole := joinParts(parts)
	switch {
	case !whole && c.hasFetched(at, e.listed, parts), len(parts) == 0 && c.isNodesToFill(at, e.listed):
		g.copyOf = at
	case whole:
		g.contents = c.withPlatformHosts(at, contents)
	case canFetch(parts):
		g.fetch = parts
	default:
		c.refuse(e.listed, Changed, "only Ignition can fetch its source")
		return goal{}, false
	}
	return g, true
}

// hasFetched judges a remote file by its hash. With none, it can only tell that the source is still the same.
func (c *comparison) hasFetched(at, listed string, parts []part) bool {
	if len(parts) == 1 && parts[0].remote.Verification.Hash != nil {
		algorithm, digest, _ := strings.Cut(*parts[0].remote.Verification.Hash, "-")
		return strings.EqualFold(c.digest(algorithm, at), digest)
	}
	return c.stat(at).kind == regular && c.hasSameSource(listed)
}

// isNodesToFill reports whether a file with no contents was made for a program to write to, as a log is.
func (c *comparison) isNodesToFill(at, listed string) bool {
	return c.stat(at).kind == regular && !inEtc(at) && c.hasSameSource(listed)
}

func (c *comparison) hasSameSource(listed string) bool {
	fact := record.Source(listed)
	return c.own.Facts[fact] == c.Record.Facts[fact]
}

// holdAppended is for a file whose start cannot be worked out. It can only look for what the config appends.
func (c *comparison) holdAppended(at string, e entry) {
	text, _ := c.read(at)
	isText := len(text) == c.stat(at).size
	_, isOld := c.own.Paths[e.listed]
	lacks := func(p part) bool { return isText && !strings.Contains(text, string(p.data)) }
	if !isOld || !c.hasSameSource(e.listed) || slices.ContainsFunc(e.parts, lacks) {
		c.refuse(e.listed, Changed, "the config adds to a file that the system also writes")
	}
}

// withPlatformHosts keeps the lines that a cloud's image adds to /etc/hosts at each boot, if the node has them.
func (c *comparison) withPlatformHosts(at string, contents []byte) []byte {
	if at != "/etc/hosts" || c.os.HostsLinker.Target == "" {
		return contents
	}
	platformText, _ := c.read(c.os.HostsLinker.Target)
	foundText, _ := c.read(at)
	wanted := slices.Collect(strings.Lines(string(contents)))
	found := slices.Collect(strings.Lines(foundText))
	extended := slices.Clip(contents)
	for line := range strings.Lines(platformText) {
		if slices.Contains(wanted, line) {
			continue
		}
		if !slices.Contains(found, line) {
			return contents
		}
		extended = append(extended, line...)
	}
	return extended
}

// holdsData reports whether a directory has anything that neither config has put there.
func (c *comparison) holdsData(dir string) bool {
	fills := func(line downloads.Line) bool { return c.os.RealPath(line.Programs()[0]) == dir }
	if slices.ContainsFunc(c.downloads(), fills) {
		return false // no record lists the members of a whole archive
	}
	listed := c.listedPaths()
	for child := range c.sample(dir) {
		if !slices.ContainsFunc(listed, func(p string) bool { return platform.InTree(c.os.RealPath(p), child) }) {
			return true
		}
	}
	return false
}

// Source: proc_pid_mountinfo(5).
var mountEscaper = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`)

func (c *comparison) isMountPoint(at string) bool {
	mounts, _ := c.read("/proc/self/mountinfo")
	for line := range strings.Lines(mounts) {
		if fields := strings.Split(line, " "); len(fields) > 4 && fields[4] == mountEscaper.Replace(at) {
			return true
		}
	}
	return false
}
