package remote

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"
)

// loginPatience bounds a login at which sshd answers, but no shell starts. It is sshd's own LoginGraceTime,
// so it leaves time to touch a hardware key.
const loginPatience = 2 * time.Minute

// Dial logs in anew, and never through a shared connection. The context bounds only the login.
// It fails with ErrUnreachable, ErrHostKey, ErrLogin or ErrSSH, having sent the machine nothing.
func Dial(ctx context.Context, target Target, options Options) (*Session, error) {
	if !target.Address.IsValid() {
		return nil, fmt.Errorf("%w: its address is not known", ErrUnreachable)
	}
	if len(target.HostKeys) == 0 {
		return login(ctx, arguments(target.Address, options, nil))
	}
	if !target.KnownHosts {
		return loginPinned(ctx, target, options)
	}
	s, err := login(ctx, arguments(target.Address, options, nil))
	if errors.Is(err, ErrHostKey) {
		if s, err := loginPinned(ctx, target, options); !errors.Is(err, ErrHostKey) {
			return s, err
		}
	}
	return s, err
}

func loginPinned(ctx context.Context, target Target, options Options) (*Session, error) {
	knownHosts, err := os.CreateTemp("", "parbake-known-hosts-")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSSH, err)
	}
	defer os.Remove(knownHosts.Name())
	defer knownHosts.Close()
	pinned, err := pinHostKeys(target.HostKeys, knownHosts)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSSH, err)
	}
	return login(ctx, arguments(target.Address, options, pinned))
}

func login(ctx context.Context, args []string) (*Session, error) {
	ssh, err := startSSH(args)
	if err != nil {
		return nil, err
	}
	s := &Session{ssh: ssh, answers: bufio.NewReader(ssh.stdout), mark: rand.Text(), turn: make(chan struct{}, 1)}
	if err := s.greet(ctx); err != nil {
		ssh.stop()
		return nil, err
	}
	return s, nil
}

// greet starts serveScript, and passes over all that the login has printed.
func (s *Session) greet(ctx context.Context) error {
	late := fmt.Errorf("%w: the login has not ended after %v", ErrUnreachable, loginPatience)
	ctx, cancel := context.WithTimeoutCause(ctx, loginPatience, late)
	defer cancel()
	_, err := s.ask(ctx, appendRequest([]byte(serveScript), verbMark, s.mark), greetingLimit)
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(ctx), late):
		return late
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrLost):
		return loginFailure(s.ssh.code, string(s.ssh.stderr))
	}
	return fmt.Errorf("%w: %w", ErrLogin, err)
}
