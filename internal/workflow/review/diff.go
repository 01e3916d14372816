package review

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/parbake/parbake/internal/part/interrupt"
	"github.com/parbake/parbake/internal/workflow/fleetdiff"
	"github.com/parbake/parbake/internal/workflow/report"
)

// DiffOptions say what to compare. All the functions must be set.
type DiffOptions struct {
	// Old and New are each a cluster file, a build folder, an Ignition config or an image.
	Old, New string
	// Revision, if set, is the git revision from which Old is taken.
	Revision string
	Reveal   bool
	// Secrets, if set, is the path of the secrets of both sides, or "-" for Stdin.
	Secrets string
	Stdin   io.Reader

	Report report.Func
	// Note hears what was left out of the comparison.
	Note func(message string)
	// Progress is as in project.Options.
	Progress func(nodes int) (step, end func())
}

// comparison turns the operands of diff into two fleets. They are not two projects: each would
// bring its own keys, and every certificate would then differ.
type comparison struct {
	DiffOptions
	before, after *operand
}

// Diff compares two fleets.
func Diff(ctx context.Context, opts DiffOptions) (*fleetdiff.Report, error) {
	d := &comparison{DiffOptions: opts, before: &operand{path: opts.Old, old: true}, after: &operand{path: opts.New}}
	if opts.Revision != "" {
		checkout, err := d.before.checkOut(ctx, opts.Revision)
		if err != nil {
			return nil, err
		}
		defer checkout.Close()
		interrupt.IfLeftBehind(ctx, func() { _ = checkout.Close() })
	}
	if err := d.read(ctx); err != nil {
		return nil, err
	}
	keys, err := d.findSecrets()
	if err != nil {
		return nil, err
	}
	d.before.compileWith(keys)
	d.after.compileWith(keys)
	if err := d.reportProblems(); err != nil {
		return nil, err
	}

	// Placeholders would differ from every key that a built config holds.
	skipSecrets := keys == nil && d.isMixed()
	result, err := d.compare(ctx, skipSecrets)
	if err != nil {
		return nil, err
	}
	if skipSecrets {
		d.Note("No secrets file is at hand, so files that hold keys or certificates were not compared.")
	}
	return result, nil
}

// read reads both operands before it gives up, so that one run reports the faults of both.
func (d *comparison) read(ctx context.Context) error {
	unreadable := errors.Join(d.before.read(ctx), d.after.read(ctx))
	refused := d.reportProblems()
	return cmp.Or(unreadable, refused)
}

func (d *comparison) compare(ctx context.Context, skipSecrets bool) (*fleetdiff.Report, error) {
	endProgress := func() {}
	result, err := fleetdiff.Compare(ctx, d.before.side, d.after.side, fleetdiff.Options{
		Reveal:      d.Reveal,
		SkipSecrets: skipSecrets,
		Progress: func(nodes int) (step func()) {
			step, endProgress = d.Progress(nodes)
			return step
		},
	})
	endProgress()
	if refused := d.reportProblems(); refused != nil {
		return nil, refused
	}
	return result, err
}

func (d *comparison) reportProblems() error {
	ofBefore := d.Report(d.before.problems)
	ofAfter := d.Report(d.after.problems)
	return cmp.Or(ofBefore, ofAfter)
}

// isMixed reports whether a cluster file is compared with configs that were built earlier.
func (d *comparison) isMixed() bool {
	if d.after.cluster == nil {
		return d.before.cluster != nil
	}
	// A cluster file that is new since the revision is compared with nothing.
	return d.before.cluster == nil && d.before.side.Len() > 0
}
