package assemble

import (
	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/payload"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Rewrite changes files in their places.
func (a *Assembler) Rewrite(entries entry.List, rewrites []plan.Rewrite) {
	if len(rewrites) == 0 {
		return
	}
	byPath := make(map[string]plan.Rewrite, len(rewrites))
	for _, r := range rewrites {
		byPath[r.Path] = r
	}
	for i, e := range entries {
		if r, found := byPath[e.Name]; found {
			entries[i] = a.rewrite(rewriteKey{file: e, contents: r.Contents, private: r.Private})
		}
	}
}

type rewriteKey struct {
	file     *entry.Entry
	contents string
	private  bool
}

func rewrite(key rewriteKey) *entry.Entry {
	f := key.file.Element.(types.File)
	f.Contents = payload.Encode([]byte(key.contents))
	f.Append = nil
	if key.private {
		f.Mode = new(0o600)
	}
	return entry.NewFile(f, key.contents)
}
