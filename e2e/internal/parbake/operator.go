package parbake

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/lab"
)

// An Operator sits at the service host of a network, with a cluster file and an SSH key.
type Operator struct {
	*Cluster
	// PublicKey is in the file's sshKeys.
	PublicKey string
	// SSHConfig names the operator's key, and a known_hosts that starts empty.
	SSHConfig, KnownHosts string

	network *lab.Network
}

// NewOperator makes a key, and puts it into the cluster file. Call it before the configs are built.
func NewOperator(tb testing.TB, c *Cluster, network *lab.Network) *Operator {
	tb.Helper()
	o := &Operator{Cluster: c, network: network, KnownHosts: filepath.Join(tb.TempDir(), "known_hosts")}
	o.SSHConfig, o.PublicKey = o.NewKey(tb)
	c.Merge(tb, "sshKeys: ["+strconv.Quote(o.PublicKey)+"]")
	return o
}

// NewKey returns a further key, and an SSH config that logs in with it alone.
func (o *Operator) NewKey(tb testing.TB) (sshConfig, publicKey string) {
	tb.Helper()
	keys := &Cluster{Dir: tb.TempDir()}
	key := filepath.Join(keys.Dir, "key")
	o.network.Run(tb, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "operator", "-f", key)
	config := fmt.Appendf(nil,
		"IdentityFile %q\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile %q\n", key, o.KnownHosts)
	return keys.WriteFile(tb, "config", config), strings.TrimSpace(string(readFile(tb, key+".pub")))
}

// A Job is one run of status, apply or rotate.
type Job struct {
	Pid int

	cmd            *exec.Cmd
	stdout, stderr transcript
	done           chan struct{}
}

// Start runs a command that reaches nodes, on the cluster file.
func (o *Operator) Start(tb testing.TB, command string, flags ...string) *Job {
	tb.Helper()
	args := slices.Concat([]string{command, File, "--ssh-config", o.SSHConfig}, flags)
	j := &Job{cmd: o.network.Command(cmp.Or(o.Program, Binary(tb)), args...), done: make(chan struct{})}
	j.cmd.Dir = o.Dir
	j.cmd.Env = append(j.cmd.Env, o.Env...)
	j.cmd.Stdout = &j.stdout
	j.cmd.Stderr = &j.stderr
	j.cmd.WaitDelay = time.Second
	if err := j.cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	j.Pid = j.cmd.Process.Pid
	go func() {
		_ = j.cmd.Wait() // Expect judges the exit code.
		close(j.done)
	}()
	tb.Cleanup(j.Kill)
	return j
}

// Expect runs a command that reaches nodes, and ends the test unless it exits with that code.
func (o *Operator) Expect(tb testing.TB, code int, command string, flags ...string) *Job {
	tb.Helper()
	j := o.Start(tb, command, flags...)
	j.Expect(tb, code)
	return j
}

// Apply runs apply --yes, which must succeed.
func (o *Operator) Apply(tb testing.TB, flags ...string) *Job {
	tb.Helper()
	return o.Expect(tb, 0, "apply", append([]string{"--yes", "--timeout=2m"}, flags...)...)
}

// AwaitInOrder waits until status exits with 0, as it does once a new cluster has formed.
func (o *Operator) AwaitInOrder(tb testing.TB, timeout time.Duration, flags ...string) {
	tb.Helper()
	lab.Eventually(tb, timeout, func() error {
		j := o.Start(tb, "status", flags...)
		if j.Wait() != 0 {
			time.Sleep(2 * time.Second) // each login takes processor time from the nodes
			return errors.New(j.Output())
		}
		return nil
	})
}

// Wait returns the exit code, which is -1 after Kill.
func (j *Job) Wait() int {
	<-j.done
	return j.cmd.ProcessState.ExitCode()
}

// Expect waits, and ends the test unless the job exits with that code. No job may print a key.
func (j *Job) Expect(tb testing.TB, code int) {
	tb.Helper()
	if got := j.Wait(); got != code {
		tb.Fatalf("%s exited with %d, not %d:\n%s", j, got, code, j.Output())
	}
	if strings.Contains(j.Output(), "PRIVATE KEY") {
		tb.Errorf("%s printed a key", j)
	}
}

// ExpectOutput marks the test as failed unless the job has printed each text.
func (j *Job) ExpectOutput(tb testing.TB, texts ...string) {
	tb.Helper()
	for _, text := range texts {
		if !strings.Contains(j.Output(), text) {
			tb.Errorf("%s did not print %q:\n%s", j, text, j.Output())
		}
	}
}

// AwaitOutput returns as soon as the job has printed text, and ends the test if the job ends without.
func (j *Job) AwaitOutput(tb testing.TB, text string) {
	tb.Helper()
	for ended := false; !strings.Contains(j.Output(), text); {
		if ended {
			tb.Fatalf("%s ended before it printed %q:\n%s", j, text, j.Output())
		}
		select {
		case <-j.done:
			ended = true
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Kill ends the job with no chance to tidy up.
func (j *Job) Kill() {
	_ = j.cmd.Process.Kill() // It may have ended already.
	<-j.done
}

// Stdout returns the job's result so far.
func (j *Job) Stdout() string { return j.stdout.String() }

// Output returns the job's result so far, and then its progress and problems.
func (j *Job) Output() string { return j.stdout.String() + j.stderr.String() }

func (j *Job) String() string {
	return "parbake " + j.cmd.Args[slices.Index(j.cmd.Args, File)-1]
}

// A transcript can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
