package remote

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// A Session is one SSH connection. It is safe for concurrent use, and runs one command at a time.
type Session struct {
	ssh     *process
	answers *bufio.Reader
	// mark ends each command's output.
	mark string
	// turn is full while a request awaits its answer.
	turn   chan struct{}
	locked atomic.Bool
}

// loginPatience bounds a login at which sshd answers, but no shell starts. It is sshd's own LoginGraceTime,
// so it leaves time to touch a hardware key.
const loginPatience = 2 * time.Minute

// Dial logs in anew, and never through a shared connection. The context bounds only the login.
// It fails with ErrUnreachable, ErrHostKey, ErrLogin or ErrSSH, having sent the machine nothing.
func Dial(ctx context.Context, target Target, options Options) (*Session, error) {
	if !target.Address.IsValid() {
		return nil, fmt.Errorf("%w: its address is not known", ErrUnreachable)
	}
	var pinned []string
	if len(target.HostKeys) > 0 {
		knownHosts, err := os.CreateTemp("", "parbake-known-hosts-")
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrSSH, err)
		}
		defer os.Remove(knownHosts.Name())
		defer knownHosts.Close()
		if pinned, err = pinHostKeys(target.HostKeys, knownHosts); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrSSH, err)
		}
	}
	ssh, err := startSSH(arguments(target.Address, options, pinned))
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

// Run implements Shell. If the context ends while the command runs, so does the session.
// The node ends a command two seconds after its session.
func (s *Session) Run(ctx context.Context, c Command) ([]byte, error) {
	requests, err := c.encode()
	if err != nil {
		return nil, err
	}
	a, err := s.ask(ctx, requests, outputLimit)
	if err != nil {
		return nil, err
	}
	if a.code != 0 {
		return a.output, &ExitError{Code: a.code, Stderr: a.errors}
	}
	return a.output, nil
}

// ask sends requests, of which the last has an answer. Unless that comes whole, the session ends.
func (s *Session) ask(ctx context.Context, requests []byte, most limit) (*answer, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	defer context.AfterFunc(ctx, s.ssh.stop)()

	// If ssh has ended, the read says so too.
	_, _ = s.ssh.stdin.Write(requests)
	a, err := readAnswer(s.answers, s.mark, most)
	switch {
	case err == nil:
		return a, nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(err, io.EOF) || errors.Is(err, os.ErrClosed):
		s.ssh.finish()
		err = fmt.Errorf("%w%s", ErrLost, lastWords(string(s.ssh.stderr)))
	}
	s.ssh.stop()
	s.answers.Reset(s.ssh.stdout) // the rest of this answer is not the next one
	return nil, err
}

// Lock takes the machine's lock for as long as the session lasts. The machine gives it up when the connection ends,
// and within a minute if it falls silent. If another session keeps it for three seconds, the error is a *LockedError.
func (s *Session) Lock(ctx context.Context, holder string) error {
	if s.locked.Load() && !s.Ended() {
		return nil
	}
	a, err := s.ask(ctx, appendRequest(nil, verbLock, printable(holder)), errorsLimit)
	switch {
	case err != nil:
		return err
	case a.code == lockedCode:
		return &LockedError{Holder: cmp.Or(printable(a.errors), "another run")}
	case a.code != 0:
		return fmt.Errorf("cannot take its lock in /run: flock ended with exit code %d", a.code)
	}
	if !s.locked.Swap(true) {
		go s.beat(time.NewTicker(heartbeat))
	}
	return nil
}

// A LockedError tells who has a machine's lock.
type LockedError struct{ Holder string }

func (e *LockedError) Error() string { return "it is locked by " + e.Holder }

// heartbeat fits several times into the silence that serveScript bears.
var heartbeat = 10 * time.Second

// beat tells the node that the lock's holder is alive.
func (s *Session) beat(ticker *time.Ticker) {
	defer ticker.Stop()
	for {
		select {
		case <-s.ssh.done:
			return
		case <-ticker.C:
			// An os.File does not mix two writes. If this one fails, so will the next command.
			_, _ = s.ssh.stdin.Write(appendRequest(nil, verbBeat, ""))
		}
	}
}

// Ended reports whether the connection is known to be gone, and with it the lock.
func (s *Session) Ended() bool {
	select {
	case <-s.ssh.done:
		return true
	default:
		return false
	}
}

// Close ends the session. It can be called again, and while a command runs.
func (s *Session) Close() error {
	if s.locked.Load() {
		s.ssh.finish() // so that the lock is free on return
	}
	s.ssh.stop()
	return nil
}
