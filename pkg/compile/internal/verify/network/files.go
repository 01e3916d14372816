package network

import (
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// A file is one that a snippet writes or changes, as it is after the merge.
type file struct {
	*entry.Text
	mode        int
	user, group owner
	// partial is set if Ignition downloads some of the text, or cannot unpack it.
	partial bool
}

// An owner is a user or a group, by name or by number.
type owner struct {
	name *string
	id   *int
}

func (o owner) isRoot() bool {
	return (o.name == nil || *o.name == "" || *o.name == "root") && (o.id == nil || *o.id == 0)
}

// mayBe reports whether the owner is the named account, or has a number that could be that account's.
func (o owner) mayBe(account string) bool {
	return o.name != nil && *o.name == account || o.id != nil && *o.id != 0
}

// filesUnder returns the snippets' files whose paths start with prefix.
func filesUnder(c *merged.Config, prefix string) (files []file) {
	const defaultMode = 0o644
	for _, e := range c.Entries {
		if !strings.HasPrefix(e.Name, prefix) {
			continue
		}
		written, isFile := e.Element.(types.File)
		if !isFile || !c.FromSnippet(e.Name) {
			continue
		}
		f := file{
			Text:    e.Texts[0],
			mode:    defaultMode,
			user:    owner{written.User.Name, written.User.ID},
			group:   owner{written.Group.Name, written.Group.ID},
			partial: e.Payload.Remote || e.Payload.Unreadable != nil,
		}
		if written.Mode != nil {
			f.mode = *written.Mode
		}
		files = append(files, f)
	}
	return files
}

// fileAt returns the snippets' file at a path.
func fileAt(c *merged.Config, path string) (file, bool) {
	for _, f := range filesUnder(c, path) {
		if f.Path == path {
			return f, true
		}
	}
	return file{}, false
}

// linkTarget returns where a snippet's link at a path leads, or "".
func linkTarget(c *merged.Config, path string) string {
	for _, link := range c.Storage.Links {
		if link.Path == path && link.Target != nil && c.FromSnippet(path) {
			return *link.Target
		}
	}
	return ""
}

// ownItem returns what parbake itself would write at a path, or nil.
func ownItem(c *merged.Config, path string) *plan.Item {
	if i := slices.IndexFunc(c.Items, func(item *plan.Item) bool { return item.Path == path }); i >= 0 {
		return c.Items[i]
	}
	return nil
}
