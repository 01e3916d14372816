package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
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
		err = fmt.Errorf("%w%s", ErrLost, lastWords(string(s.ssh.stderr), 1))
	}
	s.ssh.stop()
	s.answers.Reset(s.ssh.stdout) // the rest of this answer is not the next one
	return nil, err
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
