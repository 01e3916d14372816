package lab

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/cache"
)

// Command prepares a program to run on the service host. Those that e2e/setup installed come before PATH.
func (n *Network) Command(name string, args ...string) *exec.Cmd {
	return n.ns.command(context.Background(), cache.Program(name), args...)
}

// Run runs a program on the service host and returns its trimmed output. The test ends if it fails.
func (n *Network) Run(tb testing.TB, name string, args ...string) string {
	tb.Helper()
	out, err := n.Try(name, args...)
	if err != nil {
		tb.Fatalf("%s %s: %v", name, strings.Join(args, " "), err)
	}
	return out
}

// Try is Run for a program that may fail. The error holds what it printed.
func (n *Network) Try(name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	return output(n.ns.command(ctx, cache.Program(name), args...))
}

// Start runs a program on the service host until the test ends. A failed test shows the end of its log.
func (n *Network) Start(tb testing.TB, name string, args ...string) *Process {
	tb.Helper()
	p := start(tb, n.Command(name, args...), n.newDir(tb, name))
	tb.Cleanup(func() {
		p.Stop()
		if tb.Failed() {
			tb.Logf("log of %s:\n%s", name, lastLines(p.Log(), 30))
		}
	})
	return p
}

func (ns *namespace) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "nsenter", append([]string{"--net=" + ns.path(), "--", name}, args...)...)
	cmd.Env = []string{"PATH=" + cache.Path("bin") + ":" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// A Process is a program that runs in the background.
type Process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

func start(tb testing.TB, cmd *exec.Cmd, dir string) *Process {
	tb.Helper()
	p := &Process{cmd: cmd, log: filepath.Join(dir, "log"), done: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		tb.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // Most are killed, and the log tells why the others ended.
		close(p.done)
	}()
	return p
}

// Log returns what the process has printed so far.
func (p *Process) Log() string {
	log, _ := os.ReadFile(p.log)
	return string(log)
}

// AwaitLog waits until the process has printed text.
func (p *Process) AwaitLog(tb testing.TB, timeout time.Duration, text string) {
	tb.Helper()
	Eventually(tb, timeout, func() error {
		exited := p.Exited()
		if strings.Contains(p.Log(), text) {
			return nil
		}
		if exited {
			tb.Fatalf("%s before it printed %q", p.cmd.ProcessState, text)
		}
		return errors.New("not in the log: " + text)
	})
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Stop kills the process and waits for it.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.done
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
