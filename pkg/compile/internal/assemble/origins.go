package assemble

import (
	"maps"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/inline"
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// withInlineConfigs returns the entries as they are once Ignition has merged the configs that they hold.
func withInlineConfigs(entries entry.List) entry.List {
	merges := slices.ContainsFunc(entries, func(e *entry.Entry) bool {
		section, ok := e.Element.(types.Ignition)
		return ok && len(section.Config.Merge) > 0
	})
	if !merges {
		return entries
	}
	return entry.Split(inline.Merge(entries.Config()))
}

// withOrigins adds to the plan's facts where keys and contents come from.
// If private is set, a digest may cover a login, and only root may see it.
func withOrigins(p *plan.Plan, entries entry.List) (facts record.Facts, private bool) {
	facts = record.Facts{}
	maps.Copy(facts, p.Facts)
	var withKeys []string
	for _, e := range entries {
		switch element := e.Element.(type) {
		case types.PasswdUser:
			if len(element.SSHAuthorizedKeys) > 0 {
				withKeys = append(withKeys, element.Name)
			}
		case types.File:
			if element.Contents.Source != nil && !e.Payload.Remote {
				continue
			}
			if source := record.SourceOf(element, p.OS); source != "" {
				facts[record.Source(element.Path)] = source
				private = private || source != record.NoSource
			}
		}
	}
	if len(withKeys) > 0 {
		slices.Sort(withKeys)
		facts[record.SSHKeys] = strings.Join(withKeys, ",")
	}
	return facts, private
}
