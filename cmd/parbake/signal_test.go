package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// folderCommands each write the folder out.
var folderCommands = []string{
	"build cluster.yaml -o out",
	"export ipxe cluster.yaml -o out --url http://192.0.2.2",
	"export matchbox cluster.yaml -o out --url http://192.0.2.2",
	"export packer cluster.yaml -o out",
	"export userdata cluster.yaml -o out --platform qemu",
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// snapshot returns the contents of all that is in the working folder.
func snapshot(t *testing.T) map[string]string {
	files := map[string]string{}
	check(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && entry.Type().IsRegular() {
			data, err = os.ReadFile(path)
		}
		files[path] = string(data)
		return err
	}))
	return files
}

func expectUnchanged(t *testing.T, before map[string]string) {
	t.Helper()
	if after := snapshot(t); !maps.Equal(before, after) {
		t.Errorf("the folder has changed: it had %d entries, and has %d", len(before), len(after))
	}
}

// A process is a running parbake.
type process struct {
	*exec.Cmd
	stderr bytes.Buffer
}

func newProcess(t *testing.T, line string) *process {
	// The limit only keeps a command that ignores its signal from hanging the test.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, "parbake", strings.Fields(line)...)}
	p.Stderr = &p.stderr
	return p
}

func stopCode(line string) int {
	if strings.HasPrefix(line, "diff") {
		return exitTrouble
	}
	return exitRefused
}

// expectStop waits for a process that has had a signal.
func (p *process) expectStop(t *testing.T) {
	t.Helper()
	want := stopCode(p.Args[1])
	err := p.Wait()
	if p.ProcessState.ExitCode() != want || !strings.Contains(p.stderr.String(), "stopped: ") {
		t.Errorf("%s ended with %v, want exit code %d:\n%s", p.Args[1:], err, want, &p.stderr)
	}
}

// await returns once something holds. A process gives no other sign of how far it has come.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// stall makes a named pipe. The result returns once a process reads from it, and never writes anything.
func stall(t *testing.T) (pipe string, awaitReader func()) {
	pipe = filepath.Join(t.TempDir(), "pipe")
	check(t, syscall.Mkfifo(pipe, 0o600))
	return pipe, func() {
		await(t, "a reader", func() bool {
			writer, err := os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
			if err == nil {
				t.Cleanup(func() { writer.Close() })
			}
			return err == nil
		})
	}
}

func TestASignalEndsTheWaitForAnInput(t *testing.T) {
	openNewProject(t)
	stdoutOf(t, "build cluster.yaml -o out")
	for _, line := range []string{"init -q", "add cluster.yaml", "-c user.name=a -c user.email=a@b commit -qm a"} {
		check(t, exec.Command("git", strings.Fields(line)...).Run())
	}
	check(t, os.Mkdir("tmp", 0o755))
	lines := []string{
		"validate PIPE",
		"validate PIPE --format json",
		"show PIPE cp1",
		"show cluster.yaml cp1 --reveal --secrets PIPE",
		"explain PIPE cp1 kubelet.service",
		"diff out PIPE",
		"diff --git HEAD cluster.yaml --reveal --secrets PIPE",
		"import kubespray out -e @PIPE -o imported.yaml",
		"fetch PIPE",
		"upgrade PIPE",
		"kubeconfig cluster.yaml -o kubeconfig --secrets PIPE",
		"bake --ignition PIPE --image stock.cpio -o baked.img",
		"bake cluster.yaml live --image stock.cpio -o baked.img --secrets PIPE",
		"serve cluster.yaml --listen 127.0.0.1:0 --secrets PIPE",
		"build cluster.yaml -o new/folder --secrets PIPE",
	}
	for _, line := range folderCommands {
		lines = append(lines, line+" --secrets PIPE")
	}

	before := snapshot(t)
	var running []*process
	for i, line := range lines {
		pipe, awaitReader := stall(t)
		p := newProcess(t, strings.Replace(line, "PIPE", pipe, 1))
		p.Env = append(p.Environ(), "TMPDIR="+filepath.Join(os.Getenv("PWD"), "tmp"))
		check(t, p.Start())
		t.Log(line)
		awaitReader()
		check(t, p.Process.Signal([]os.Signal{syscall.SIGTERM, syscall.SIGINT}[i%2]))
		running = append(running, p)
	}
	for _, p := range running {
		p.expectStop(t)
	}
	expectUnchanged(t, before)
}

func TestASignalEndsTheWaitForAReader(t *testing.T) {
	openNewProject(t)
	check(t, os.WriteFile("large.ign", fmt.Appendf(nil,
		`{"ignition": {"version": "3.4.0"},
		"storage": {"files": [{"path": "/a", "contents": {"source": "data:,%s"}}]}}`,
		strings.Repeat("a%0A", 1<<19)), 0o644))
	p := newProcess(t, "show large.ign /a --reveal")
	stdout, err := p.StdoutPipe()
	check(t, err)
	check(t, p.Start())
	_, err = io.ReadFull(stdout, make([]byte, 1))
	check(t, err)
	check(t, p.Process.Signal(syscall.SIGTERM))
	p.expectStop(t)
}

func TestASignalEndsADownloadThatHasStalled(t *testing.T) {
	inNewCluster(t)
	asked := make(chan struct{})
	markAsked := sync.OnceFunc(func() { close(asked) })
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		markAsked()
		<-r.Context().Done()
	}))
	defer server.Close()
	before := snapshot(t)
	p := newProcess(t, "fetch cluster.yaml --cache "+t.TempDir()+" --from "+server.URL)
	check(t, p.Start())
	<-asked
	check(t, p.Process.Signal(syscall.SIGTERM))
	p.expectStop(t)
	expectUnchanged(t, before)
}

func TestTheWaitForAnotherRunCanBeEnded(t *testing.T) {
	openNewProject(t)
	stdoutOf(t, "build cluster.yaml -o out")
	folder, err := os.Open("out")
	check(t, err)
	defer folder.Close()
	check(t, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX))

	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(200*time.Millisecond, cancel)
	a := &app{stdout: io.Discard, stderr: io.Discard}
	if code := a.run(ctx, strings.Fields("build cluster.yaml -o out")); code != exitRefused {
		t.Errorf("exit code %d", code)
	}
}

// fleetOf returns a cluster file with the workers n0, n1 and so on.
func fleetOf(workers int) []byte {
	text := []byte(`version: 1
name: demo
os: flatcar
osVersion: 4459.2.0
network: {pods: 10.0.0.0/9, services: 10.200.0.0/16}
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11}
`)
	for i := range workers {
		text = fmt.Appendf(text, "  - {name: n%d, mac: '52:54:01:00:%02x:%02x'}\n", i, i/256, i%256)
	}
	return text
}

func TestASignalAmidALargeFleetLeavesTheOldOutput(t *testing.T) {
	for _, line := range folderCommands {
		t.Run(strings.Split(line, " cluster")[0], func(t *testing.T) {
			t.Chdir(t.TempDir())
			check(t, os.WriteFile("cluster.yaml", fleetOf(1), 0o644))
			stdoutOf(t, line)
			check(t, os.WriteFile("cluster.yaml", fleetOf(1000), 0o644))
			before := snapshot(t)

			p := newProcess(t, line)
			check(t, p.Start())
			await(t, "a staged file", func() bool {
				staged, _ := os.ReadDir("out/.parbake-staging")
				return len(staged) > 1
			})
			check(t, p.Process.Signal(syscall.SIGTERM))
			p.expectStop(t)
			expectUnchanged(t, before)
		})
	}
}

func TestASignalAmidABakeLeavesOnlyWholeImages(t *testing.T) {
	const workers = 300
	openNewProject(t)
	check(t, os.WriteFile("cluster.yaml", fleetOf(workers), 0o644))
	line := "bake --image stock.cpio -o out cluster.yaml"
	for i := range workers {
		line += fmt.Sprint(" n", i)
	}
	p := newProcess(t, line)
	var stdout strings.Builder
	p.Stdout = &stdout
	check(t, p.Start())
	await(t, "the first image", func() bool {
		_, err := os.Stat("out/n0.img")
		return err == nil
	})
	check(t, p.Process.Signal(syscall.SIGTERM))
	p.expectStop(t)

	entries, err := os.ReadDir("out")
	check(t, err)
	for _, entry := range entries {
		if name := entry.Name(); name != ".gitignore" && !strings.Contains(stdout.String(), "Wrote out/"+name+",") {
			t.Errorf("%s is left, and was not reported as written", name)
		}
	}
}

func TestAnInterruptedCommandWritesNothing(t *testing.T) {
	openNewProject(t)
	// With the secrets and the lock in place, each command goes straight to its own work.
	stdoutOf(t, "bake cluster.yaml live --image stock.cpio -o baked.img")
	check(t, os.WriteFile("hosts", []byte("[kube_control_plane]\ncp1 ip=192.0.2.11\n[etcd]\ncp1\n"), 0o644))
	before := snapshot(t)
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for _, line := range append([]string{
		"validate cluster.yaml",
		"diff cluster.yaml cluster.yaml",
		"kubeconfig cluster.yaml -o kubeconfig",
		"import kubespray hosts -o imported.yaml",
		"bake cluster.yaml installed --image stock.cpio -o baked.img",
		"bake cluster.yaml live installed --image stock.cpio -o out",
	}, folderCommands...) {
		var stderr bytes.Buffer
		a := &app{stdout: io.Discard, stderr: &stderr}
		if code := a.run(interrupted, strings.Fields(line)); code != stopCode(line) {
			t.Errorf("%s: exit code %d\n%s", line, code, &stderr)
		}
		expectUnchanged(t, before)
	}
}
