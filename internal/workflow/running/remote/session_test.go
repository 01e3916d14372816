package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var somewhere = Target{Address: netip.MustParseAddr("127.0.0.1")}

// fakePrograms puts scripts first on the PATH.
func fakePrograms(t *testing.T, scripts map[string]string) {
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/bash\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

// fakeNode has ssh run its command on this computer, with a temporary folder for /run. It returns that folder.
// The edits are further texts of serveScript and their replacements.
func fakeNode(t *testing.T, edits ...string) string {
	fakePrograms(t, map[string]string{
		// As with a real one, the end of ssh reaches the node only as the end of its input.
		"ssh":  `printf 'Welcome\n\0no newline'; echo 'a warning' >&2; sh -c "${*: -1}" <&0 & wait $!`,
		"sudo": `shift; exec "$@"`,
	})
	dir := t.TempDir()
	original := serveScript
	t.Cleanup(func() { serveScript = original })
	edits = append(edits, "=/run", "="+dir, "grace=2", "grace=0", "$((grace + 1))", "0.2")
	edits = append(edits, "set -m", "set -m; exec 2>/dev/null") // or it would keep the stderr of ssh open
	serveScript = strings.NewReplacer(edits...).Replace(serveScript)
	return dir
}

func dial(t *testing.T) *Session {
	t.Helper()
	s, err := Dial(t.Context(), somewhere, Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func run(t *testing.T, s *Session, c Command) string {
	t.Helper()
	out, err := s.Run(t.Context(), c)
	if err != nil {
		t.Fatalf("%s: %v", c.Script, err)
	}
	return string(out)
}

func TestCommandsRunAsScriptsOfTheirOwn(t *testing.T) {
	fakeNode(t)
	s := dial(t)
	for _, c := range []struct {
		script, stdout, stderr string
		code                   int
	}{
		{script: ""},
		{script: "echo $0 $# $LC_ALL $PWD; umask", stdout: "parbake 0 C /\n0022\n"},
		{script: "echo ${PATH%%:/usr/local/sbin*}", stdout: "/opt/bin:/usr/local/bin\n"},
		{script: "echo out; echo err >&2; exit 7", stdout: "out\n", stderr: "err", code: 7},
		{script: "false; echo on", code: 1},
		{script: "false | true; echo on", code: 1},
		{script: "echo $data", stderr: "data: unbound variable", code: 1},
		{script: "if then", stderr: "syntax error", code: 2},
		{script: "kill -9 $BASHPID", code: 137},
		{script: "declare kept=1; trap 'echo $kept' EXIT; false", stdout: "1\n", code: 1},
		{script: "cd /usr; left=1; exec echo replaced", stdout: "replaced\n"},
		{script: "echo $PWD ${left-}; cat", stdout: "/\n"},
		{script: "declare -F; compgen -v | grep '^[a-z]' | grep -v _ || true"},
	} {
		out, err := s.Run(t.Context(), Script(c.script))
		exit := &ExitError{}
		if err != nil && !errors.As(err, &exit) {
			t.Fatalf("%s: %v", c.script, err)
		}
		if string(out) != c.stdout || exit.Code != c.code || !strings.Contains(exit.Stderr, c.stderr) {
			t.Errorf("%s printed %q and %q, and exited with %d", c.script, out, exit.Stderr, exit.Code)
		}
	}
}

func TestEveryByteArrives(t *testing.T) {
	fakeNode(t)
	s := dial(t)
	if err := s.Lock(t.Context(), "me"); err != nil {
		t.Fatal(err)
	}
	var everyByte []byte
	for b := range 255 {
		everyByte = append(everyByte, byte(b+1))
	}
	args := []string{"", " a  b\n\n", `$(exit 1) '"\c`, "-n", "\x01", "\x7f", "é", string(everyByte)}
	if got := run(t, s, Script(`printf '%s\0' "$@"`, args...)); got != strings.Join(args, "\x00")+"\x00" {
		t.Errorf("the arguments arrived as %q", got)
	}

	input := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(input)
	input = append(input, "\x001\\c\\0\n\n"...)
	if got := run(t, s, Command{Script: "cat", Input: input}); !bytes.Equal([]byte(got), input) {
		t.Errorf("%d bytes came back as %d others", len(input), len(got))
	}
	if got := run(t, s, Command{Script: "echo unread", Input: input[:1<<18]}); got != "unread\n" {
		t.Errorf("a command that leaves its input printed %q", got)
	}
	if _, err := s.Run(t.Context(), Script("true", "a\x00b")); err == nil || s.Ended() {
		t.Errorf("a NUL in an argument gave %v", err)
	}
}

func TestEachCallerGetsItsOwnAnswer(t *testing.T) {
	fakeNode(t)
	s := dial(t)
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() {
			if out, err := s.Run(t.Context(), Script(`printf %s "$1"`, fmt.Sprint(i))); string(out) != fmt.Sprint(i) {
				t.Errorf("caller %d got %q, %v", i, out, err)
			}
		})
	}
	all.Wait()
}

func TestACommandThatArrivesInPartDoesNotStart(t *testing.T) {
	witness := filepath.Join(fakeNode(t), "ran")
	s := dial(t)
	requests, _ := Script(`touch "$1" # the end`, witness).encode()
	if _, err := s.ssh.stdin.Write(requests[:len(requests)-1]); err != nil {
		t.Fatal(err)
	}
	s.ssh.stdin.Close()
	<-s.ssh.done
	if _, err := os.Stat(witness); err == nil {
		t.Error("it ran")
	}
	if _, err := s.Run(t.Context(), Script("true")); !errors.Is(err, ErrLost) {
		t.Errorf("the next command gave %v", err)
	}
}

func TestTheEndOfTheContextEndsTheSessionAndTheCommand(t *testing.T) {
	fifo := filepath.Join(fakeNode(t), "fifo")
	s := dial(t)
	run(t, s, Script(`mkfifo "$1"`, fifo))
	ctx, cancel := context.WithCancel(t.Context())
	commandEnded := make(chan struct{})
	go func() {
		defer close(commandEnded)
		held, _ := os.Open(fifo) // returns once the command runs
		defer held.Close()
		cancel()
		_, _ = held.Read(make([]byte, 1)) // returns once it has ended
	}()
	if _, err := s.Run(ctx, Script(`sleep infinity >"$1"`, fifo)); !errors.Is(err, context.Canceled) || !s.Ended() {
		t.Errorf("got %v, and Ended is %t", err, s.Ended())
	}
	<-commandEnded
}

func TestAnEndlessAnswerEndsTheSession(t *testing.T) {
	fakeNode(t)
	s := dial(t)
	requests, _ := Script("yes").encode()
	if _, err := s.ask(t.Context(), requests, 1<<20); !errors.As(err, &tooLongError{}) || !s.Ended() {
		t.Errorf("got %v, and Ended is %t", err, s.Ended())
	}
}

func TestOneSessionHasTheLock(t *testing.T) {
	fakeNode(t)
	first, second := dial(t), dial(t)
	for range 2 {
		if err := first.Lock(t.Context(), "ann@laptop"); err != nil {
			t.Fatal(err)
		}
	}
	err := second.Lock(t.Context(), "bob@desk")
	if locked, ok := errors.AsType[*LockedError](err); !ok || locked.Holder != "ann@laptop" {
		t.Fatalf("the second session got %v", err)
	}

	left := run(t, first, Script("setsid sleep 60 &>/dev/null & printf $!"))
	t.Cleanup(func() { _, _ = second.Run(context.WithoutCancel(t.Context()), Script(`kill "$1"`, left)) })
	first.Close()
	if err := second.Lock(t.Context(), "bob@desk"); err != nil {
		t.Errorf("after the first session had ended: %v", err)
	}
}

func TestSilenceFreesTheLock(t *testing.T) {
	fakeNode(t, "silence=45", "silence=0.05")
	silent := dial(t)
	if err := silent.Lock(t.Context(), "ann@laptop"); err != nil {
		t.Fatal(err)
	}
	if _, err := silent.Run(t.Context(), Script("sleep infinity")); !errors.Is(err, ErrLost) {
		t.Fatalf("the silent session got %v", err)
	}
	if err := dial(t).Lock(t.Context(), "bob@desk"); err != nil {
		t.Error(err)
	}
}

func TestHeartbeatsPassBetweenRequests(t *testing.T) {
	defer func(usual time.Duration) { heartbeat = usual }(heartbeat)
	heartbeat = time.Millisecond
	fakeNode(t, "beat) ;;", `beat) echo >>"$TMPDIR/beats" ;;`)
	s := dial(t)
	if err := s.Lock(t.Context(), "ann@laptop"); err != nil {
		t.Fatal(err)
	}
	const script = `rm -f "$TMPDIR/beats"; until [[ -e $TMPDIR/beats ]]; do sleep 0.01; done; wc -c`
	if got := run(t, s, Command{Script: script, Input: bytes.Repeat([]byte("x"), 1<<20)}); got != "1048576\n" {
		t.Errorf("the input had %q bytes", got)
	}
}
