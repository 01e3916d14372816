package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/pkg/project"
)

// visit fills in one machine. Its config lives only as long as this call.
func (s *surveyor) visit(ctx context.Context, m *Machine) {
	wanted, err := s.want(m, s.compiler.Compile)
	if err != nil {
		s.abort(err)
		s.offer(m, nil)
		return
	}
	m.WantedDigest = wanted.Record.Digest
	m.WantedFacts = s.facts.copyOf(wanted.Record.Facts)

	shell, err := s.reach(ctx, m)
	if err == nil {
		m.Address = s.AnsweredAt(m)
		err = s.examine(ctx, shell, m, wanted)
	}
	m.Err = err

	_, refused := errors.AsType[*project.Error](err)
	switch {
	case refused || errors.Is(err, remote.ErrSSH):
		s.abort(err)
	case errors.Is(err, remote.ErrLost) || errors.Is(err, ErrWrongMachine):
		s.Drop(m)
	}
}

// reach waits for the API and etcd only if the machine is not where the file has it.
func (s *surveyor) reach(ctx context.Context, m *Machine) (remote.Shell, error) {
	tried := s.addresses(m, s.AnsweredAt(m))
	session, failure := s.Shell(ctx, m)
	if failure == nil {
		s.offer(m, session)
		return session, nil
	}
	s.offer(m, nil)

	<-s.listed
	if !m.Node.Pool {
		s.addListing(m)
	}
	for _, address := range s.addresses(m, netip.Addr{}) {
		if slices.Contains(tried, address) {
			continue
		}
		session, err := s.ShellAt(ctx, m, address)
		if err == nil {
			return session, nil
		}
		failure = moreTelling(failure, err)
	}
	if login, ok := errors.AsType[*LoginError](failure); ok {
		m.Address = login.Address
	}
	if errors.Is(failure, remote.ErrHostKey) {
		if other := s.directory.nameAt(m.Address); other != "" && !strings.EqualFold(other, m.Name) {
			failure = fmt.Errorf("%w; the cluster knows that address as %s", failure, other)
		}
	}
	return nil, failure
}

// offer tells the inquiries that the machine can be asked, or with no shell that it cannot.
func (s *surveyor) offer(m *Machine, shell remote.Shell) {
	if s.hasAPI() && slices.Contains(s.Cluster.ControlPlane(), m.Node) {
		s.controlPlane <- contact{m.Name, shell}
	}
	if slices.Contains(s.Cluster.EtcdMembers(), m.Node) {
		s.members <- contact{m.Name, shell}
	}
}

func (s *surveyor) addListing(m *Machine) {
	listed := s.listings[strings.ToLower(m.Name)]
	m.Kube = listed.kube
	m.Member = listed.member
}

// examine leaves the machine as it is if it fails.
func (s *surveyor) examine(ctx context.Context, shell remote.Shell, m *Machine, wanted *drift.Wanted) error {
	wanted, found, err := s.inspect(ctx, shell, m, wanted)
	if err != nil {
		return err
	}
	report, err := s.ask.health(ctx, shell, found.Record)
	if err != nil {
		return err
	}
	state, err := s.ask.transaction(ctx, shell)
	if err != nil {
		return err
	}
	m.WantedDigest = wanted.Record.Digest
	m.Digest = found.Record.Digest
	m.Facts = s.facts.copyOf(found.Record.Facts)
	m.FromMemory = found.FromMemory
	m.Differences = s.differences.copyOf(s.ask.compare(wanted, found))
	m.Handlers = handlerNames(wanted, found, m.Differences.Effect())
	// These are cut from the node's whole answer, which they would keep alive.
	report.BootID = strings.Clone(report.BootID)
	report.Certificate = strings.Clone(report.Certificate)
	m.Health = report
	m.Transaction = state
	if m.isCore() {
		m.Record = found.Record
	}
	return nil
}

func handlerNames(wanted *drift.Wanted, found *drift.Found, effect record.Effect) (names []string) {
	if effect == "" || effect == record.Reboot || effect == record.Reimage {
		return nil
	}
	// Whoever makes the change hears why it cannot be made.
	if change, _ := drift.Mend(wanted, found, drift.MendOptions{}); change != nil {
		for _, h := range change.Handlers {
			names = append(names, h.Name)
		}
	}
	return names
}
