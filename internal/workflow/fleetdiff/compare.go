package fleetdiff

import (
	"cmp"
	"context"
	"crypto/sha256"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/parbake/parbake/internal/workflow/inspect"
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
func (r *Report) Same() bool { return len(r.Steps) == 0 }

// comparison is shared by the workers.
type comparison struct {
	Options
	before, after Side
	matches       []match
	// stages holds each match's part in the roll-out.
	stages []stage
	// seats holds each changed match's place in etcd.
	seats []seat
	// registersAnew marks the matches whose Node objects must be deleted.
	registersAnew []bool

	mu      sync.Mutex
	groups  map[[sha256.Size]byte]*Group
	hazards map[int][]Hazard
	// staleLabels holds the names of the nodes that carry a label which only kubectl takes off.
	staleLabels map[string]bool
}

// Compare works out the difference between two sides. It holds one node's configs at a time for each processor.
func Compare(ctx context.Context, before, after Side, options Options) (*Report, error) {
	matches, err := matchUp(before, after)
	if err != nil {
		return nil, err
	}
	c := &comparison{
		Options: options, before: before, after: after, matches: matches,
		stages: make([]stage, len(matches)), seats: make([]seat, len(matches)),
		registersAnew: make([]bool, len(matches)), staleLabels: map[string]bool{},
		groups: map[[sha256.Size]byte]*Group{}, hazards: map[int][]Hazard{},
	}
	step := func() {}
	if options.Progress != nil {
		step = options.Progress(len(matches))
	}
	var next atomic.Int64
	workers, ctx := errgroup.WithContext(ctx)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() error {
			w := worker{comparison: c, changes: map[pairKey]inspect.Change{}}
			for i := int(next.Add(1) - 1); i < len(matches); i = int(next.Add(1) - 1) {
				if err := cmp.Or(ctx.Err(), w.compare(i)); err != nil {
					return err
				}
				step()
			}
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	return &Report{Nodes: len(matches), Changes: c.sortedGroups(), Steps: c.steps(), Hazards: c.allHazards()}, nil
}

func (c *comparison) bothAreClusters() bool { return c.before.cluster != nil && c.after.cluster != nil }

type worker struct {
	*comparison
	decoder inspect.Decoder
	// changes spares the redaction and line diff of a pair that an earlier node had too.
	changes map[pairKey]inspect.Change
}

type pairKey struct {
	name                       string
	oldContents, oldAttributes string
	newContents, newAttributes string
	private                    bool
}

const mostRemembered = 512

func (w *worker) compare(i int) error {
	m := w.matches[i]
	if m.before == nil || m.after == nil {
		return w.noteUnmatched(i)
	}
	was, will, err := w.decodeIfDifferent(m)
	if err != nil {
		return err
	}
	before, after := was.config, will.config
	pairs := inspect.Compare(before, after)
	if w.SkipSecrets {
		pairs = slices.DeleteFunc(pairs, differsInSecretsAlone)
	}
	if w.bothAreClusters() {
		was.image = imageEntry(w.before.cluster, w.after.cluster, m.before.node)
		will.image = imageEntry(w.after.cluster, w.before.cluster, m.after.node)
	}
	if was.image.Name != "" && will.image.Name != "" {
		pairs = append(pairs, inspect.Compare(inspect.Config{was.image}, inspect.Config{will.image})...)
	}
	if len(pairs) == 0 {
		return nil
	}
	for _, pair := range pairs {
		w.addToGroup(i, w.change(pair))
	}
	w.stages[i] = min(stageOf(m.before, before), stageOf(m.after, after))
	w.seats[i] = seat{w.before.etcdSize(m.before, before), w.after.etcdSize(m.after, after), memberMoves(before, after)}
	w.noteRegistration(i, before, after)
	if !w.bothAreClusters() {
		w.addHazards(i, pairs)
	}
	return nil
}

// noteUnmatched takes a node that only one side has. Its config must still be one that builds.
func (w *worker) noteUnmatched(i int) error {
	m := w.matches[i]
	only := cmp.Or(m.after, m.before)
	data, err := only.config()
	if err != nil {
		return err
	}
	var own decoded
	if only.node == nil {
		if own, err = w.decode(only, data); err != nil {
			return err
		}
	}
	if m.before == nil {
		w.stages[i], w.seats[i].after = added, w.after.etcdSize(only, own.config)
	} else {
		w.stages[i], w.seats[i].before = removed, w.before.etcdSize(only, own.config)
	}
	return nil
}

func (w *worker) decodeIfDifferent(m match) (before, after decoded, err error) {
	oldData, err := m.before.config()
	if err != nil {
		return before, after, err
	}
	newData, err := m.after.config()
	// A file might not be a config at all, so only what was just compiled goes unread.
	if err != nil || (m.before.node != nil || m.after.node != nil) && slices.Equal(oldData, newData) {
		return before, after, err
	}
	if before, err = w.decode(m.before, oldData); err != nil {
		return before, after, err
	}
	after, err = w.decode(m.after, newData)
	return before, after, err
}

func differsInSecretsAlone(p inspect.Pair) bool {
	holdsSecret := func(e inspect.Entry) bool {
		// The list of add-ons has the ids of the pools' tokens, and a digest that covers them.
		return strings.Contains(e.Contents, "-----BEGIN ") || e.Name == "/etc/parbake/addons.env" || e.Redacted().Hidden
	}
	return p.Old.Attributes() == p.New.Attributes() && (holdsSecret(p.Old) || holdsSecret(p.New))
}

func (w *worker) change(p inspect.Pair) inspect.Change {
	key := pairKey{cmp.Or(p.New.Name, p.Old.Name), p.Old.Contents, p.Old.Attributes(), p.New.Contents, p.New.Attributes(), p.IsPrivate()}
	change, known := w.changes[key]
	if !known {
		if len(w.changes) >= mostRemembered {
			clear(w.changes)
		}
		change = p.Change(w.Reveal)
		w.changes[key] = change
	}
	return change
}
