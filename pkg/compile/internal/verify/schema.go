package verify

import (
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/shared/errors"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"github.com/coreos/vcontext/path"
	"github.com/coreos/vcontext/report"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
	"github.com/parbake/parbake/pkg/diag"
)

// checkSchema runs Ignition's validator. Each snippet passed it alone, so this finds what the merge caused.
func checkSchema(c *merged.Config) {
	for _, e := range c.Entries {
		for _, refusal := range e.Refusals.Entries {
			refuse(c, e.Name, refusal)
		}
	}
	// These are all of the validator's rules that concern more than one entry.
	root := path.New("json")
	found := c.Validate(root)
	found.Merge(c.Storage.Validate(root.Append("storage")))
	// This one concerns only instances of templates, and compiles a regular expression at each call.
	if slices.ContainsFunc(c.Systemd.Units, func(u types.Unit) bool { return strings.Contains(u.Name, "@") }) {
		found.Merge(c.Systemd.Validate(root.Append("systemd")))
	}
	for _, refusal := range found.Entries {
		refuse(c, subjectOf(c, refusal.Context), refusal)
	}
}

func refuse(c *merged.Config, subject string, refusal report.Entry) {
	if refusal.Message == errors.ErrInsecureProxy.Error() {
		return // only a warning to Ignition, of what most sites do
	}
	at := c.At("", subject)
	if !at.IsKnown() && len(c.Snippets) > 0 {
		at = c.Snippets[len(c.Snippets)-1].AtKey("")
	}
	if refusal.Kind.IsFatal() {
		c.Report(rule.IgnitionRefuses, at,
			"once merged with the node's config, %s is refused by Ignition: %s", subject, refusal.Message)
	} else if !slices.ContainsFunc(c.Problems, func(p diag.Problem) bool { return p.File == at.File }) {
		// Another rule may well have said it better.
		c.Report(rule.IgnitionRefuses.WarningIf(true), at,
			"once merged with the node's config, %s draws a warning from Ignition: %s", subject, refusal.Message)
	}
}

// subjectOf turns a place such as storage.files.3.path into the path of that file.
func subjectOf(c *merged.Config, place path.ContextPath) string {
	if len(place.Path) < 3 {
		return place.String()
	}
	i, _ := place.Path[2].(int)
	switch place.Path[1] {
	case "files":
		return c.Storage.Files[i].Path
	case "directories":
		return c.Storage.Directories[i].Path
	case "links":
		return c.Storage.Links[i].Path
	case "filesystems":
		return "fs:" + c.Storage.Filesystems[i].Device
	case "units":
		return entry.UnitDir + c.Systemd.Units[i].Name
	}
	return place.String()
}
