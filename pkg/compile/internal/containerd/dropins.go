package containerd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/containerd/config"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
	"github.com/parbake/parbake/pkg/compile/internal/snippet"
)

// IsVersion1 reports whether the node's system ships containerd 1.7.
func IsVersion1(p *plan.Plan) bool { return p.OS.HasContainerd1(p.Node.OSChannel, p.Node.OSVersion) }

// MergeDropIns moves the settings of the snippets' drop-ins into config.toml, since containerd's own merge
// would lose some. The imports stay, for the files that programs add at run time.
func MergeDropIns(p *plan.Plan, entries entry.List, snippets []*snippet.Snippet) []plan.Rewrite {
	if !IsCustomised(snippets) || !p.Has(ConfigPath) {
		return nil
	}
	set := config.Load(entries, ConfigPath, IsVersion1(p))
	if set == nil || !set.CanMerge() {
		return nil
	}
	rewrites := slices.Clone(sharedRewrites(p, set.Texts()))
	rewrites[0].Private = slices.ContainsFunc(set.Sources[1:], func(s config.Source) bool { return s.Private })
	return rewrites
}

// IsCustomised reports whether a snippet writes any of containerd's files. It is cheap.
func IsCustomised(snippets []*snippet.Snippet) bool {
	return slices.ContainsFunc(snippets, func(s *snippet.Snippet) bool {
		return slices.ContainsFunc(s.Entries, func(e *entry.Entry) bool { return strings.HasPrefix(e.Name, Dir) })
	})
}

// sharedRewrites returns that of config.toml, and then one for each drop-in.
var sharedRewrites = plan.Shared(func(_ *cluster.Cluster, texts config.Texts) []plan.Rewrite {
	set := texts.Set()
	version := set.Version()
	main := plan.Rewrite{Path: ConfigPath, Why: "The settings of your drop-ins are merged into it."}
	var dropIns []plan.Rewrite
	for _, dropIn := range set.Sources[1:] {
		main.Sources = append(main.Sources, dropIn.Path)
		dropIns = append(dropIns, plan.Rewrite{
			Path:     dropIn.Path,
			Contents: fmt.Sprintf(mergedDropIn, version, comment(dropIn.Contents)),
			Why:      "Its settings are merged into " + ConfigPath + ", and stay here as a comment.",
		})
	}
	main.Contents = comment("parbake has merged these files into this one:\n"+strings.Join(main.Sources, "\n")) +
		set.Merge()
	return append([]plan.Rewrite{main}, dropIns...)
})

// mergedDropIn has a version, since containerd 2 would otherwise warn that it converts the file.
const mergedDropIn = "version = %d\n\n# parbake has merged these settings into " + ConfigPath + ":\n#\n%s"

func comment(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(text, config.ByteOrderMark)) {
		out.WriteString(strings.TrimSpace("# "+line) + "\n")
	}
	return out.String()
}
