package drift

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

// MendOptions are what only the whole cluster tells.
type MendOptions struct {
	// EtcdStays keeps etcd's new programs through a revert. Once the last member has a new minor, so has the cluster.
	EtcdStays bool
}

// Mend returns the change that makes the node as wanted, with its handlers, and with Reboot set if it needs one.
// It fails if that takes a re-image. The caller sets the timeout and the note.
func Mend(wanted *Wanted, found *Found, options MendOptions) (*transaction.Change, error) {
	return compare(wanted, found).change(options)
}

func (c *comparison) change(options MendOptions) (*transaction.Change, error) {
	all := differences(c.steps)
	if all.Effect() == record.Reimage {
		return nil, fmt.Errorf("only a re-image can change %s", strings.Join(all.namesWith(record.Reimage), ", "))
	}
	change := &transaction.Change{
		From:   c.own.Digest,
		To:     c.Record.Digest,
		Prune:  c.prunable(),
		Reboot: all.Effect() == record.Reboot,
	}
	fetches := c.fetchPrograms(c.installs)
	var prepare []remote.Command
	var causes []string
	for _, s := range c.steps {
		fetches = append(fetches, s.fetches...)
		prepare = append(prepare, s.prepare...)
		change.Edits = append(change.Edits, s.edits...)
		change.Actions = append(change.Actions, s.actions...)
		if s.cause != "" {
			causes = append(causes, s.cause)
		}
	}
	if len(fetches) > 0 {
		fetches = append(c.prepareNetwork(), fetches...)
	}
	change.Prepare = slices.Concat(fetches, prepare)
	change.Edits = distinct(change.Edits)
	if options.EtcdStays {
		c.keepEtcd(change.Edits)
	}
	slices.Sort(causes)
	change.Handlers = c.compiled.Handlers(slices.Compact(causes))
	return change, nil
}

func (all Differences) namesWith(effect record.Effect) (names []string) {
	for _, d := range all {
		if d.Effect == effect {
			names = append(names, d.Name)
		}
	}
	return names
}

// distinct gives each path one edit. A path that is edited is guarded by that alone.
func distinct(edits []transaction.Edit) []transaction.Edit {
	rank := func(e transaction.Edit) int {
		// A directory that is made may also be filled by a Copy.
		return map[transaction.Kind]int{transaction.Directory: -1, transaction.Guarded: 1}[e.Kind]
	}
	slices.SortStableFunc(edits, func(a, b transaction.Edit) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(rank(a), rank(b)))
	})
	return slices.CompactFunc(edits, func(a, b transaction.Edit) bool {
		return a.Path == b.Path && (a.Kind == b.Kind || a.Kind == transaction.Guarded || b.Kind == transaction.Guarded)
	})
}

// keepEtcd leaves the stamps to the revert. Without its old stamp, the node would download the old etcd again.
func (w *Wanted) keepEtcd(edits []transaction.Edit) {
	for i, e := range edits {
		isEtcds := slices.Contains([]string{"etcd", "etcdctl", "etcdutl"}, path.Base(e.Path))
		if isEtcds && e.Kind == transaction.Copy && path.Dir(e.Path) == w.os.RealDirectory(w.os.BinDir) {
			edits[i].Stays = true
		}
	}
}
