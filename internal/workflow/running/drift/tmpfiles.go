package drift

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/internal/part/platform"
)

// tmpfiles are the lines by which systemd-tmpfiles makes paths and sets their modes at each boot.
// Source: tmpfiles.d(5).
type tmpfiles []tmpfilesLine

type tmpfilesLine struct {
	action byte
	path   string
	access
	argument string
}

// ownTmpfiles returns the config's lines, such as those of kubernetes.hardening.
func (c *comparison) ownTmpfiles() tmpfiles {
	texts := map[string]string{}
	for at := range c.entries {
		if path.Dir(at) == "/etc/tmpfiles.d" {
			texts[at] = string(c.Contents(at))
		}
	}
	return c.parseTmpfiles(texts)
}

// shippedTmpfiles are many, so they are asked for only when they could explain a difference.
func (c *comparison) shippedTmpfiles() tmpfiles {
	return c.parseTmpfiles(c.readChildren("/usr/lib/tmpfiles.d"))
}

func (c *comparison) parseTmpfiles(texts map[string]string) (lines tmpfiles) {
	for _, name := range sortedKeys(texts) {
		if path.Ext(name) != ".conf" {
			continue
		}
		for line := range strings.Lines(texts[name]) {
			f := append(strings.Fields(line), make([]string, 7)...)
			if strings.HasPrefix(f[0], "#") || !path.IsAbs(f[1]) {
				continue
			}
			lines = append(lines, tmpfilesLine{
				action:   f[0][0],
				path:     c.os.RealPath(path.Clean(f[1])),
				access:   access{tmpfilesMode(f[2]), c.userOf(tmpfilesOwner(f[3])), c.groupOf(tmpfilesOwner(f[4]))},
				argument: f[6],
			})
		}
	}
	return lines
}

// tmpfilesMode leaves open a mode that is masked by the present one, or that holds only for a new file.
func tmpfilesMode(field string) string {
	mode, err := strconv.ParseUint(field, 8, 12)
	if err != nil {
		return ""
	}
	return octal(int(mode))
}

var ownerPattern = regexp.MustCompile(`^\w[\w.-]*$`)

func tmpfilesOwner(field string) string { return ownerPattern.FindString(field) }

// accessOf returns the mode and the owners that a boot gives to an existing path.
func (lines tmpfiles) accessOf(at string) (a access) {
	for _, line := range lines {
		if line.adjusts(at) {
			a = line.or(a)
		}
	}
	return a
}

func (line tmpfilesLine) adjusts(at string) bool {
	matches := func(at string) bool {
		matched, _ := path.Match(line.path, at)
		return matched
	}
	switch line.action {
	case 'f', 'd', 'D', 'v', 'q', 'Q':
		return line.path == at
	case 'z', 'e':
		return matches(at)
	case 'Z':
		return matches(at) || slices.ContainsFunc(slices.Collect(platform.Parents(at)), matches)
	}
	return false
}

func (lines tmpfiles) makeDirectory(at string) bool {
	return slices.ContainsFunc(lines, func(line tmpfilesLine) bool {
		return strings.IndexByte("dDvqQ", line.action) >= 0 && platform.InTree(line.path, at)
	})
}

// linkAt returns the link that a boot makes at a path that is free, or else nothing.
func (lines tmpfiles) linkAt(at string) goal {
	for _, line := range lines {
		if line.action == 'L' && line.path == at && line.argument != "" && !strings.Contains(line.argument, "%") {
			return goal{kind: symlink, target: line.argument}
		}
	}
	return goal{}
}

// excuse leaves open whatever the system's own lines have made of a file's mode and owners.
func (c *comparison) excuse(at string, wanted access, found file) access {
	set := c.shippedTmpfiles().accessOf(at)
	if set.mode == found.mode {
		wanted.mode = ""
	}
	if set.user == found.user || set.user == found.uid {
		wanted.user = ""
	}
	if set.group == found.group || set.group == found.gid {
		wanted.group = ""
	}
	return wanted
}
