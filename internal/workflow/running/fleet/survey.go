package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile"
	"github.com/parbake/parbake/pkg/project"
)

// A Survey is the state of a cluster at one time.
type Survey struct {
	// Machines are in the order of the file, then those of pools by name, then those that the file lacks.
	Machines []*Machine
	// APIErr and EtcdErr say why no node could list the Nodes or the members, in a cluster that has them.
	APIErr, EtcdErr error
	// UnlistedPools names the pools whose machines were not looked at, since no API lists them.
	UnlistedPools []string
}

// A surveyor makes one survey.
type surveyor struct {
	*Fleet
	// abort ends the survey, for a cause that is not one machine's.
	abort context.CancelCauseFunc
	// slots bounds the visits to workers. The few other nodes need none, since workers may wait for them.
	slots chan struct{}
	// kept counts the workers whose connections stay open.
	kept chan struct{}

	controlPlane, members inquiry
	directory             directory
	// listings is set once listed is closed.
	listings map[string]listing
	listed   chan struct{}

	facts       shared[record.Facts]
	differences shared[drift.Differences]
}

// Survey inspects all machines in parallel, with one connection to each, and writes nothing.
// The connections to etcd members and the control plane stay open, and so do all in a small cluster.
func (f *Fleet) Survey(ctx context.Context) (*Survey, error) {
	surveying, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	connections := cmp.Or(f.options.Connections, DefaultConnections)
	s := &surveyor{
		Fleet:   f,
		abort:   abort,
		slots:   make(chan struct{}, connections),
		kept:    make(chan struct{}, DefaultConnections),
		members: newInquiry(f.Cluster.EtcdMembers()),
		listed:  make(chan struct{}),
	}
	if f.hasAPI() {
		s.controlPlane = newInquiry(f.Cluster.ControlPlane())
	}

	survey := s.run(surveying)
	err := context.Cause(surveying)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if _, refused := errors.AsType[*project.Error](err); refused {
		return nil, cmp.Or(f.reportAllNodes(ctx), err)
	}
	if err != nil {
		return nil, err
	}
	return survey, nil
}

func (s *surveyor) run(ctx context.Context) *Survey {
	named := s.namedMachines()
	step, end := func() {}, func() {}
	if s.options.Progress != nil {
		step, end = s.options.Progress(len(named))
	}
	defer end()

	var visits sync.WaitGroup
	visits.Go(func() { s.list(ctx) })
	for _, m := range named {
		if m.isCore() {
			visits.Go(func() { s.visit(ctx, m); step() })
		}
	}
	s.visitWorkers(ctx, &visits, named, step)
	<-s.listed
	ofPools, strangers := s.otherMachines(s.listings)
	s.visitWorkers(ctx, &visits, ofPools, func() {})
	visits.Wait()

	for _, m := range named {
		s.addListing(m)
	}
	survey := &Survey{
		Machines: slices.Concat(named, ofPools, strangers),
		APIErr:   s.directory.apiErr,
		EtcdErr:  s.directory.etcdErr,
	}
	survey.UnlistedPools = s.unlistedPools(survey)
	return survey
}

// list asks the API and etcd for their machines, as soon as a node that can tell has let parbake in.
func (s *surveyor) list(ctx context.Context) {
	defer close(s.listed)
	var asking sync.WaitGroup
	d := &s.directory
	asking.Go(func() { d.nodes, d.apiErr = firstAnswer(ctx, s.controlPlane, s.ask.nodes) })
	asking.Go(func() { d.members, d.etcdErr = firstAnswer(ctx, s.members, s.ask.members) })
	asking.Wait()
	s.listings = d.byName(s.Cluster)
	if err := s.checkNamesAreKnown(d, s.listings); err != nil {
		s.abort(err)
	}
}

// visitWorkers returns once the last visit has begun.
func (s *surveyor) visitWorkers(ctx context.Context, visits *sync.WaitGroup, machines []*Machine, step func()) {
	for _, m := range machines {
		if m.isCore() || ctx.Err() != nil {
			continue
		}
		s.slots <- struct{}{}
		visits.Go(func() {
			wasOpen := s.link(m).isOpen()
			s.visit(ctx, m)
			if !wasOpen && !s.mayKeepOneMore() {
				s.Drop(m)
			}
			step()
			<-s.slots
		})
	}
}

func (s *surveyor) mayKeepOneMore() bool {
	select {
	case s.kept <- struct{}{}:
		return true
	default:
		return false
	}
}

// reportAllNodes follows the first node that does not compile, so that one run reports every problem.
func (f *Fleet) reportAllNodes(ctx context.Context) error {
	problems, err := f.compiler.Each(ctx, f.Cluster.Nodes, func(*cluster.Node, *compile.Config) error { return nil })
	return cmp.Or(err, f.reporter.report(problems))
}
