package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// A process is one run of ssh.
type process struct {
	stdin, stdout *os.File
	terminate     context.CancelFunc
	// done is closed once ssh has ended. Only then can the rest be read.
	done   chan struct{}
	code   int
	stderr tail
}

// exitPatience is how long ssh has to end by itself.
const exitPatience = time.Second

func startSSH(args []string) (*process, error) {
	// The pipes of exec.Cmd would close when ssh ends, with its last answer unread.
	theirStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirStdin.Close()
	stdout, theirStdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer theirStdout.Close()

	ctx, terminate := context.WithCancel(context.Background())
	p := &process{stdin: stdin, stdout: stdout, terminate: terminate, done: make(chan struct{})}
	cmd := exec.CommandContext(ctx, "ssh", args...)
	cmd.Stdin = theirStdin
	cmd.Stdout = theirStdout
	cmd.Stderr = &p.stderr
	cmd.SysProcAttr = endWithParent()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = exitPatience

	started := make(chan error)
	go func() {
		defer close(p.done)
		// To Linux, the parent is the thread that started the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // the exit code and stderr say more
			p.code = cmd.ProcessState.ExitCode()
		}
	}()
	if err := <-started; err != nil {
		p.stop()
		if errors.Is(err, exec.ErrNotFound) {
			return nil, fmt.Errorf("%w: it is not installed; it is in the package openssh-client "+
				"(openssh-clients on Fedora)", ErrSSH)
		}
		return nil, fmt.Errorf("%w: %w", ErrSSH, err)
	}
	return p, nil
}

// stop ends ssh now, and with it any read or write. It can be called again.
func (p *process) stop() {
	p.terminate()
	p.stdin.Close()
	p.stdout.Close()
	<-p.done
}

// finish lets the node end the session, and then stops ssh.
func (p *process) finish() {
	p.stdin.Close()
	select {
	case <-p.done:
	case <-time.After(exitPatience):
	}
	p.stop()
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const size = 8 << 10
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-size):]
	return len(data), nil
}
