package verify

import (
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/coreos/vcontext/path"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
)

// checkSchema runs Ignition's validator. Each snippet passed it alone, so this finds what the merge caused.
func (c *checker) checkSchema() {
	for _, e := range c.entries {
		for _, refusal := range e.Refusals.Entries {
			c.refuse(e.Name, refusal.Message)
		}
	}
	// These are all of the validator's rules that concern more than one entry.
	root := path.New("json")
	found := c.config.Validate(root)
	found.Merge(c.config.Storage.Validate(root.Append("storage")))
	// This one concerns only instances of templates, and compiles a regular expression at each call.
	if slices.ContainsFunc(c.config.Systemd.Units, func(u types.Unit) bool { return strings.Contains(u.Name, "@") }) {
		found.Merge(c.config.Systemd.Validate(root.Append("systemd")))
	}
	for _, refusal := range found.Entries {
		c.refuse(c.subjectOf(refusal.Context), refusal.Message)
	}
}

func (c *checker) refuse(subject, message string) {
	origin := c.origin(subject)
	if origin == nil && len(c.snippets) > 0 {
		origin = c.snippets[len(c.snippets)-1].Whole()
	}
	c.errorf(origin, "", "once merged with the node's config, %s is refused by Ignition: %s", subject, message)
}

// subjectOf turns a place such as storage.files.3.path into the path of that file.
func (c *checker) subjectOf(place path.ContextPath) string {
	if len(place.Path) < 3 {
		return place.String()
	}
	i, _ := place.Path[2].(int)
	switch place.Path[1] {
	case "files":
		return c.config.Storage.Files[i].Path
	case "directories":
		return c.config.Storage.Directories[i].Path
	case "links":
		return c.config.Storage.Links[i].Path
	case "units":
		return entry.UnitDir + c.config.Systemd.Units[i].Name
	}
	return place.String()
}
