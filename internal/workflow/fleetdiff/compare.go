// Package fleetdiff answers what a change will do, and to which machines: it compares
// two sets of configs, groups the nodes that change alike, and plans the re-imaging.
package fleetdiff

import (
	"bytes"
	"cmp"
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/inspect"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/pkg/compile"
)

// Options adjust Compare.
type Options struct {
	// Reveal shows secrets.
	Reveal bool
	// SkipSecrets leaves the contents of files with keys or certificates out of the
	// comparison, for when one side has real ones and the other has placeholders.
	SkipSecrets bool
	// Progress, if set, is given the number of nodes, and returns what to call as each is done.
	Progress func(nodes int) (step func())
}

// Report is the difference between two fleets.
type Report struct {
	// Nodes counts the nodes and pools on both sides together.
	Nodes   int      `json:"nodes"`
	Changes []*Group `json:"changes"`
	// Steps is the order in which to roll the change out.
	Steps   []Step   `json:"steps"`
	Hazards []Hazard `json:"hazards"`
}

// Same reports whether no node is touched.
func (r *Report) Same() bool {
	return len(r.Steps) == 0
}

// comparison is shared by the workers.
type comparison struct {
	Options
	before, after Side
	// oldAuthorities and newAuthorities are set between two cluster files.
	oldAuthorities, newAuthorities string

	matches []match
	// outcomes has one element for each match.
	outcomes []outcome

	mu     sync.Mutex
	groups map[groupKey]*Group
}

// An outcome is what the change means for one node. The zero value is that of an untouched node.
type outcome struct {
	stage      stage
	membership membership
	// deleteNode is set if the Node object must be deleted.
	deleteNode bool
	// staleLabels names the nodes, this or others, that keep a label which this one no longer gives them.
	staleLabels []string
	hazards     []compile.Hazard
}

// Compare works out the difference between two sides. It holds one node's configs at a time for each processor.
func Compare(ctx context.Context, before, after Side, options Options) (*Report, error) {
	matches, err := matchUp(before, after)
	if err != nil {
		return nil, err
	}
	c := &comparison{
		Options:  options,
		before:   before,
		after:    after,
		matches:  matches,
		outcomes: make([]outcome, len(matches)),
		groups:   map[groupKey]*Group{},
	}
	if c.bothAreClusters() {
		c.oldAuthorities = authorityLines(before.cluster.Lock, after.cluster.Lock)
		c.newAuthorities = authorityLines(after.cluster.Lock, before.cluster.Lock)
	}
	if err := c.run(ctx); err != nil {
		return nil, err
	}
	return &Report{Nodes: len(matches), Changes: c.sortedGroups(), Steps: c.steps(), Hazards: c.hazards()}, nil
}

func (c *comparison) bothAreClusters() bool {
	return c.before.cluster != nil && c.after.cluster != nil
}

// run fills in the outcomes and the groups, on all processors.
func (c *comparison) run(ctx context.Context) error {
	step := func() {}
	if c.Progress != nil {
		step = c.Progress(len(c.matches))
	}
	queue := make(chan int, len(c.matches))
	for i := range c.matches {
		queue <- i
	}
	close(queue)

	workers, ctx := errgroup.WithContext(ctx)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() (err error) {
			w := worker{comparison: c}
			for i := range queue {
				c.outcomes[i], err = w.compare(i)
				if err := cmp.Or(ctx.Err(), err); err != nil {
					return err
				}
				step()
			}
			return nil
		})
	}
	return workers.Wait()
}

type worker struct {
	*comparison
	reader         nodeReader
	changes        pairCache[inspect.Change]
	sectionEffects pairCache[record.Effect]
}

// compare adds the changes of one match to their groups.
func (w *worker) compare(i int) (outcome, error) {
	m := w.matches[i]
	if m.before == nil || m.after == nil {
		return w.addedOrRemoved(m)
	}
	before, after, same, err := w.readBoth(m)
	if same || err != nil {
		return outcome{}, err
	}
	differences := w.differences(before, after)
	if len(differences) == 0 {
		return outcome{}, nil
	}
	for _, d := range differences {
		w.addToGroup(i, w.changes.get(d.Pair, w.change), d.effect)
	}
	result := outcome{
		stage:       min(stageOf(before), stageOf(after)),
		membership:  membershipOf(before, after),
		deleteNode:  mustRegisterAgain(before, after),
		staleLabels: withStaleLabels(before, after),
	}
	if !w.bothAreClusters() {
		result.hazards = compile.Hazards(before.record.Facts, after.record.Facts)
	}
	return result, nil
}

func (w *worker) change(p inspect.Pair) inspect.Change {
	return p.Change(w.Reveal)
}

// addedOrRemoved takes a node that only one side has. Its config must still be one that builds.
func (w *worker) addedOrRemoved(m match) (outcome, error) {
	only := cmp.Or(m.after, m.before)
	data, err := only.config()
	if err != nil {
		return outcome{}, err
	}
	n, err := w.reader.read(only, data)
	if err != nil {
		return outcome{}, err
	}
	if m.before == nil {
		return outcome{stage: added, membership: membership{sizeAfter: n.etcdSize()}}, nil
	}
	return outcome{stage: removed, membership: membership{sizeBefore: n.etcdSize()}}, nil
}

// readBoth decodes the two sides of a match, unless it can tell without that they are the same.
func (w *worker) readBoth(m match) (before, after node, same bool, err error) {
	oldData, err := m.before.config()
	if err != nil {
		return before, after, false, err
	}
	newData, err := m.after.config()
	if err != nil {
		return before, after, false, err
	}
	var oldImage, newImage imageSettings
	if w.bothAreClusters() {
		oldImage = imageOfNode(w.before.cluster, m.before.node, w.oldAuthorities)
		newImage = imageOfNode(w.after.cluster, m.after.node, w.newAuthorities)
		if oldLock, newLock := w.before.cluster.Lock, w.after.cluster.Lock; w.Reveal {
			oldImage.epochs, newImage.epochs = epochsLine(oldLock, newLock), epochsLine(newLock, oldLock)
		}
	}
	// Two files might not be configs at all, so only what was just compiled goes unread.
	compiled := m.before.node != nil || m.after.node != nil
	if compiled && oldImage == newImage && bytes.Equal(oldData, newData) {
		return before, after, true, nil
	}

	before, oldErr := w.reader.read(m.before, oldData)
	after, newErr := w.reader.read(m.after, newData)
	before.image = cmp.Or(oldImage, before.image)
	after.image = cmp.Or(newImage, after.image)
	if m.after.node != nil {
		after.target = new(osrelease.TargetOf(w.after.cluster, m.after.node))
	}
	return before, after, false, cmp.Or(oldErr, newErr)
}
