// Package files checks files, owners and accounts as Ignition will create them.
package files

import (
	"slices"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/entry"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
	"github.com/parbake/parbake/pkg/diag"
)

// A root is the file system and the accounts that a node's config makes.
type root struct {
	*merged.Config
	byRealPath map[string]*merged.Path
	accounts

	// reported holds what has drawn a problem, so that one mistake draws one message.
	reported map[any]bool
}

// Check reports the problems of a node's files and accounts.
func Check(c *merged.Config) {
	r := &root{Config: c}
	// A new concern could break these rules, so they hold for parbake's own paths too.
	r.indexPaths()
	for i := range c.Paths {
		r.checkParents(&c.Paths[i])
		r.checkWritable(&c.Paths[i])
	}
	if !r.snippetsHaveFilesOrAccounts() {
		return
	}
	r.makeAccounts()
	r.checkPayloads()
	r.checkRecord()
	r.checkLastLogin()
	r.checkAdminsSudo()
	for i := range c.Paths {
		r.checkOwners(&c.Paths[i])
		if c.FromSnippet(c.Paths[i].Path) {
			r.checkSnippetPath(&c.Paths[i])
		}
	}
	r.checkHardLinks()
}

var pathChecks = []func(*root, *merged.Path){
	(*root).checkSpelling,
	(*root).checkAlias,
	(*root).checkUnits,
	(*root).checkShipped,
	(*root).checkWipe,
	(*root).checkUserKeys,
	(*root).checkHostKey,
	(*root).checkHomeParents,
	(*root).checkSudoers,
}

// checkSnippetPath stops at the path's first problem.
func (r *root) checkSnippetPath(p *merged.Path) {
	for _, check := range pathChecks {
		if !r.reported[p] {
			check(r, p)
		}
	}
}

func (r *root) snippetsHaveFilesOrAccounts() bool {
	for _, s := range r.Snippets {
		if slices.ContainsFunc(s.Entries, isFileOrAccount) {
			return true
		}
	}
	return false
}

func isFileOrAccount(e *entry.Entry) bool {
	switch e.Element.(type) {
	case types.File, types.Directory, types.Link, types.PasswdUser, types.PasswdGroup:
		return true
	}
	return false
}

// report gives one problem of a rule for each place. Many paths may come from one line, as those of a tree do.
func (r *root) report(broken rule.Rule, at merged.Place, format string, args ...any) {
	type instance struct {
		rule string
		at   diag.Position
	}
	if r.isFirst(instance{broken.Name, at.Position}) {
		r.Report(broken, at, format, args...)
	}
}

// blame reports a problem at a key of a path's entry, which then draws no other.
func (r *root) blame(p *merged.Path, key string, broken rule.Rule, format string, args ...any) {
	if r.isFirst(p) {
		r.report(broken, r.At(key, p.Path), format, args...)
	}
}

// isFirst reports whether a subject comes up for the first time.
func (r *root) isFirst(subject any) bool {
	if r.reported[subject] {
		return false
	}
	if r.reported == nil {
		r.reported = map[any]bool{}
	}
	r.reported[subject] = true
	return true
}

// valueOf returns a setting, or its zero value if the config leaves it out.
func valueOf[T any](setting *T) (value T) {
	if setting != nil {
		value = *setting
	}
	return value
}
