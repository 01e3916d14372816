package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// ErrNoAddress is the error of a machine whose address nobody knows.
var ErrNoAddress = errors.New("its address is not known")

// A link is the way to one machine. It outlives a survey.
type link struct {
	mu      sync.Mutex
	session *remote.Session
	// address is where the machine last answered.
	address netip.Addr
}

func (f *Fleet) link(m *Machine) *link {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.links[m.Name] == nil {
		f.links[m.Name] = &link{}
	}
	return f.links[m.Name]
}

func (l *link) isOpen() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.session != nil
}

func (l *link) drop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.close()
}

func (l *link) close() {
	if l.session != nil {
		_ = l.session.Close() // The machine gives up all of a session that ends in any way.
		l.session = nil
	}
}

// Shell returns the machine's open connection, or makes one. It tries the file's address, and then those that it had.
// It does not replace a connection that was lost, since the lock went with that. Drop does.
func (f *Fleet) Shell(ctx context.Context, m *Machine) (*remote.Session, error) {
	l := f.link(m)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.session != nil {
		return l.session, nil
	}
	return f.connect(ctx, m, l, f.addresses(m, l.address))
}

// ShellAt is Shell for one address alone. It ends a connection that leads to another.
func (f *Fleet) ShellAt(ctx context.Context, m *Machine, address netip.Addr) (*remote.Session, error) {
	l := f.link(m)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.session != nil && l.address == address {
		return l.session, nil
	}
	l.close()
	return f.connect(ctx, m, l, []netip.Addr{address})
}

// Login shows that the next run will get in: at the file's address, or else where the machine last answered,
// and by the file's host key alone. It makes a connection of its own, and leaves the open one as it is.
func (f *Fleet) Login(ctx context.Context, m *Machine) error {
	address := f.AnsweredAt(m)
	if m.Node != nil && m.Node.AccessAddress().IsValid() {
		address = m.Node.AccessAddress()
	}
	if !address.IsValid() {
		return ErrNoAddress
	}
	session, err := f.dial(ctx, m, address, byFile)
	if err != nil {
		return &LoginError{Address: address, Err: err}
	}
	_ = session.Close() // It has shown all that it was for.
	return nil
}

// AnsweredAt returns the address of the machine's last login, which is invalid if there was none.
func (f *Fleet) AnsweredAt(m *Machine) netip.Addr {
	l := f.link(m)
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.address
}

// Drop ends the machine's connection, so that the next Shell logs in anew.
func (f *Fleet) Drop(m *Machine) { f.link(m).drop() }

// addresses lists where the machine may be, the likeliest first.
func (f *Fleet) addresses(m *Machine, last netip.Addr) (addresses []netip.Addr) {
	add := func(address netip.Addr) {
		if address.IsValid() && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	add(f.options.Addresses[m.Name])
	add(f.options.Addresses[m.Pool()+"/"+m.Name])
	if m.Node != nil {
		add(m.Node.AccessAddress())
		add(m.Node.Address())
	}
	add(last)
	if m.Kube != nil {
		add(m.Kube.Address)
	}
	if m.Member != nil {
		add(m.Member.Address)
	}
	return addresses
}

// connect logs in at the first address at which the right machine answers. The caller has the link's lock.
func (f *Fleet) connect(ctx context.Context, m *Machine, l *link, addresses []netip.Addr) (*remote.Session, error) {
	var failure error
	for _, address := range addresses {
		session, err := f.dial(ctx, m, address, f.trust())
		if err == nil {
			l.session = session
			l.address = address
			return session, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if errors.Is(err, remote.ErrSSH) {
			return nil, err
		}
		failure = moreTelling(failure, &LoginError{Address: address, Err: err})
	}
	if failure == nil {
		return nil, fmt.Errorf("%w; give it with --address", ErrNoAddress)
	}
	return nil, failure
}

// A LoginError is a failure to log in at one address.
type LoginError struct {
	Address netip.Addr
	Err     error
}

func (e *LoginError) Error() string { return fmt.Sprintf("at %s, %v", e.Address, e.Err) }

func (e *LoginError) Unwrap() error { return e.Err }

// moreTelling prefers the earlier failure, unless that is mere silence and the later one is not.
func moreTelling(earlier, later error) error {
	switch {
	case earlier == nil, errors.Is(earlier, ErrNoAddress):
		return later
	case errors.Is(earlier, remote.ErrUnreachable) && !errors.Is(later, remote.ErrUnreachable):
		return later
	}
	return earlier
}
