package remote

import (
	"context"
	"net/netip"

	"golang.org/x/crypto/ssh"
)

// Options are the user's choices for ssh.
type Options struct {
	// User must be able to use sudo with no password.
	User string
	// ConfigFile is given to ssh with -F.
	ConfigFile string
	// SSHOptions are each given to ssh with -o.
	SSHOptions []string
}

// A Target is a machine, and the way to know it.
type Target struct {
	Address netip.Addr
	// HostKeys are the only keys that it may show. If there are none, the user's known_hosts decides.
	HostKeys []ssh.PublicKey
}

// A Session is one SSH connection. It is safe for concurrent use, and runs one command at a time.
type Session struct{}

// Dial logs in anew, and never through a shared connection.
// It fails with ErrUnreachable, ErrHostKey or ErrLogin, having sent the machine nothing.
func Dial(ctx context.Context, target Target, options Options) (*Session, error) { panic("unwritten") }

// Run implements Shell. If the context ends first, so does the session.
func (s *Session) Run(ctx context.Context, c Command) ([]byte, error) { panic("unwritten") }

// Lock takes the machine's lock for as long as the session lasts. The machine gives it up when the connection ends,
// or has been silent for a minute. If another session has it, the error is a *LockedError.
func (s *Session) Lock(ctx context.Context, holder string) error { panic("unwritten") }

// A LockedError tells who has a machine's lock.
type LockedError struct{ Holder string }

func (e *LockedError) Error() string { return "it is locked by " + e.Holder }

// Close ends the session.
func (s *Session) Close() error { panic("unwritten") }
