package rollout

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/drift"
	"github.com/parbake/parbake/internal/workflow/running/fleet"
	"github.com/parbake/parbake/internal/workflow/running/health"
	"github.com/parbake/parbake/internal/workflow/running/kubeapi"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/rotation"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/project"
)

// A site is where the machines are.
type site interface {
	Survey(ctx context.Context) (*fleet.Survey, error)
	Reach(m *fleet.Machine) node
	// Unsettled reports whether pods may lack the latest certificates, which Settle brings to them.
	Unsettled() bool
	Settle(ctx context.Context, api kubeapi.API, say func(string)) error
}

// A node is the way to one machine. Each call connects anew if the last connection was lost.
type node interface {
	remote.Shell
	// Lock keeps other operators off, on this connection and on each later one, until Close.
	Lock(ctx context.Context) error
	Close()
	// Login proves that a new connection can be made at the file's address. It leaves the open one alone.
	Login(ctx context.Context) error

	Inspect(ctx context.Context) (*inspection, error)
	Check(ctx context.Context, r *record.Record) (*health.Report, error)

	Stage(ctx context.Context, change *transaction.Change) error
	Switch(ctx context.Context) error
	Await(ctx context.Context, patience time.Duration) (*transaction.State, error)
	Confirm(ctx context.Context, digest string) error
	Revert(ctx context.Context, reason string) error
	Forget(ctx context.Context) error
}

// An inspection holds a machine against its config.
type inspection struct {
	own, wanted *record.Record
	differences drift.Differences
	mend        func(drift.MendOptions) (*transaction.Change, error)
}

// sshSite reaches real machines.
type sshSite struct {
	*fleet.Fleet
	project *project.Project
	// holder is what another operator is told of this one. No two runs have the same.
	holder string
	locks  sync.Map // of *lockState, by the machine's name
}

type lockState struct {
	sync.Mutex
	isWanted bool
	heldOn   *remote.Session
	// retryAt spaces out the attempts on a lock that a lost connection of ours still has. Each takes seconds.
	retryAt time.Time
}

func (s *sshSite) Reach(m *fleet.Machine) node {
	lock, _ := s.locks.LoadOrStore(m.Name, new(lockState))
	return sshNode{site: s, machine: m, lock: lock.(*lockState)}
}

func (s *sshSite) Unsettled() bool { return rotation.Unsettled(s.project) }

func (s *sshSite) Settle(ctx context.Context, api kubeapi.API, say func(string)) error {
	return rotation.Settle(ctx, api, s.project, say)
}

type sshNode struct {
	site    *sshSite
	machine *fleet.Machine
	lock    *lockState
}

// session returns the machine's connection, with the lock on it if that is wanted.
func (n sshNode) session(ctx context.Context) (*remote.Session, error) {
	n.lock.Lock()
	defer n.lock.Unlock()
	session, err := n.site.Shell(ctx, n.machine)
	if err != nil || !n.lock.isWanted || n.lock.heldOn == session || time.Now().Before(n.lock.retryAt) {
		return session, err
	}
	err = session.Lock(ctx, n.site.holder)
	if locked, ok := errors.AsType[*remote.LockedError](err); ok && locked.Holder == n.site.holder {
		// The machine has not noticed yet that our last connection is gone.
		n.lock.retryAt = time.Now().Add(10 * time.Second)
		return session, nil
	}
	if err == nil {
		n.lock.heldOn = session
	}
	return session, n.dropIfBroken(ctx, err)
}

func (n sshNode) dropIfBroken(ctx context.Context, err error) error {
	if errors.Is(err, remote.ErrLost) || err != nil && ctx.Err() != nil {
		n.site.Drop(n.machine)
	}
	return err
}

func (n sshNode) Run(ctx context.Context, c remote.Command) ([]byte, error) {
	session, err := n.session(ctx)
	if err != nil {
		return nil, err
	}
	out, err := session.Run(ctx, c)
	return out, n.dropIfBroken(ctx, err)
}

func (n sshNode) Lock(ctx context.Context) error {
	n.wantLock(true)
	_, err := n.session(ctx)
	return err
}

func (n sshNode) Close() {
	n.wantLock(false)
	n.site.Drop(n.machine)
}

func (n sshNode) wantLock(isWanted bool) {
	n.lock.Lock()
	defer n.lock.Unlock()
	n.lock.isWanted = isWanted
}

func (n sshNode) Login(ctx context.Context) error { return n.site.Login(ctx, n.machine) }

func (n sshNode) Inspect(ctx context.Context) (*inspection, error) {
	if _, err := n.session(ctx); err != nil {
		return nil, err
	}
	wanted, found, err := n.site.Inspect(ctx, n.machine)
	if err != nil {
		return nil, n.dropIfBroken(ctx, err)
	}
	return &inspection{
		own:         found.Record,
		wanted:      wanted.Record,
		differences: drift.Compare(wanted, found),
		mend: func(options drift.MendOptions) (*transaction.Change, error) {
			return drift.Mend(wanted, found, options)
		},
	}, nil
}

func (n sshNode) Check(ctx context.Context, r *record.Record) (*health.Report, error) {
	return health.Check(ctx, n, r)
}

func (n sshNode) Stage(ctx context.Context, change *transaction.Change) error {
	return transaction.Stage(ctx, n, change)
}

func (n sshNode) Switch(ctx context.Context) error { return transaction.Switch(ctx, n) }

func (n sshNode) Await(ctx context.Context, patience time.Duration) (*transaction.State, error) {
	return transaction.Await(ctx, n, patience)
}

func (n sshNode) Confirm(ctx context.Context, digest string) error {
	return transaction.Confirm(ctx, n, digest)
}

func (n sshNode) Revert(ctx context.Context, reason string) error {
	return transaction.Revert(ctx, n, reason)
}

func (n sshNode) Forget(ctx context.Context) error { return transaction.Forget(ctx, n) }
