package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
)

// These tests run parbake as several processes. TestMain has put it on the path.

func inNewCluster(t *testing.T) {
	t.Chdir(t.TempDir())
	const text = "{version: 1, name: demo, os: flatcar, nodes: [{name: cp1, ip: 192.0.2.11, roles: control-plane}]}"
	if err := os.WriteFile("cluster.yaml", []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// start runs a command in the background. The result waits for it to succeed.
func start(t *testing.T, line string) (wait func()) {
	var printed bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "parbake", strings.Fields(line)...)
	cmd.Stdout, cmd.Stderr = &printed, &printed
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return func() {
		t.Helper()
		if err := cmd.Wait(); err != nil {
			t.Errorf("parbake %s: %v\n%s", line, err, &printed)
		}
	}
}

func TestAFetchThatOverlapsTheFirstBuildKeepsTheAuthorities(t *testing.T) {
	inNewCluster(t)
	asked, built := make(chan struct{}), make(chan struct{})
	markAsked := sync.OnceFunc(func() { close(asked) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		markAsked()
		<-built
		publishers("www")(w, r)
	}))
	defer server.Close()

	fetch := start(t, "fetch cluster.yaml --cache cache --from "+server.URL+"/any")
	<-asked
	start(t, "build cluster.yaml -o out")()
	close(built)
	fetch()

	c, problems := cluster.Load("cluster.yaml")
	if c == nil {
		t.Fatal(problems)
	}
	if len(c.Lock.Authorities) == 0 || len(c.Lock.Digests) == 0 {
		t.Errorf("want authorities and digests, got %v and %v", c.Lock.Authorities, c.Lock.Digests)
	}
}

func TestFirstBuildsAtOnceMakeOneCluster(t *testing.T) {
	inNewCluster(t)
	const builds = 6
	var running []func()
	for i := range builds {
		running = append(running, start(t, fmt.Sprint("build cluster.yaml -o out", i)))
	}
	for _, wait := range running {
		wait()
	}
	start(t, "build cluster.yaml -o .")()
	want, err := os.ReadFile("cp1.ign")
	if err != nil {
		t.Fatal(err)
	}
	for i := range builds {
		if got, _ := os.ReadFile(fmt.Sprintf("out%d/cp1.ign", i)); !bytes.Equal(got, want) {
			t.Errorf("build %d used other keys than the secrets file holds", i)
		}
	}
}

func TestASignalEndsTheWaitThatAServerAskedFor(t *testing.T) {
	inNewCluster(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3000")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	args := strings.Fields("fetch cluster.yaml --cache cache --from " + server.URL)
	cmd := exec.CommandContext(t.Context(), "parbake", args...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var last string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		last = lines.Text()
		if strings.HasSuffix(last, "trying again in 50m0s") {
			if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitRefused || !strings.Contains(last, "signal") {
		t.Errorf("ended with %v, after %q", err, last)
	}
}
