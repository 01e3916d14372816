// Package download_test runs the nodes' download script, with the real curl, against a server on loopback.
package download_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parbake/parbake/e2e/internal/parbake"
)

var program = bytes.Repeat([]byte("a program\n"), 10_000)

// A node is a folder that the script installs into.
type node struct{ dir string }

// install runs the script on a list of one program, and returns the pauses that it asked for, without waiting for them.
func (n node) install(t *testing.T, url string, digestOf []byte) (pauses []string) {
	t.Helper()
	list := filepath.Join(n.dir, "list")
	line := fmt.Appendf(nil, "%s %x %s/bin/program\n", url, sha256.Sum256(digestOf), n.dir)
	if err := os.WriteFile(list, line, 0o644); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", `sleep() { echo "$1" >>pauses; }; : >pauses; . "$0" "$@"`,
		parbake.Checkout("pkg/compile/internal/download/parbake-download.sh"), list, filepath.Join(n.dir, "stamps"))
	cmd.Dir = n.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "STATE_DIRECTORY=" + n.dir}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%.2000s", err, out)
	}
	if installed := n.read(t, "bin/program"); installed != string(digestOf) {
		t.Fatalf("installed %d other bytes", len(installed))
	}
	return strings.Fields(n.read(t, "pauses"))
}

func (n node) read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(n.dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// serve numbers the requests from 1.
func serve(t *testing.T, handle func(count int32, w http.ResponseWriter, r *http.Request)) string {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(count.Add(1), w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func sendHalf(w http.ResponseWriter) {
	w.Header().Set("Content-Length", fmt.Sprint(len(program)))
	_, _ = w.Write(program[:len(program)/2])
}

func TestACutDownloadResumes(t *testing.T) {
	url := serve(t, func(count int32, w http.ResponseWriter, r *http.Request) {
		if count == 1 {
			sendHalf(w)
			return
		}
		if got := r.Header.Get("Range"); got != "bytes=50000-" {
			t.Errorf("request %d asks for the range %q", count, got)
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(program))
	})
	node{t.TempDir()}.install(t, url, program)
}

func TestAServerThatCannotResumeSendsAllAgain(t *testing.T) {
	url := serve(t, func(count int32, w http.ResponseWriter, _ *http.Request) {
		if count == 1 {
			sendHalf(w)
		} else {
			_, _ = w.Write(program)
		}
	})
	node{t.TempDir()}.install(t, url, program)
}

func TestAWrongFileIsFetchedLessAndLessOften(t *testing.T) {
	url := serve(t, func(count int32, w http.ResponseWriter, _ *http.Request) {
		if count <= 13 {
			fmt.Fprint(w, "another program")
		} else {
			_, _ = w.Write(program)
		}
	})
	want := strings.Fields("2 4 8 16 32 64 128 256 512 1024 2048 3600 3600")
	if got := (node{t.TempDir()}).install(t, url, program); !slices.Equal(got, want) {
		t.Errorf("paused for %v seconds, want %v", got, want)
	}
}

func TestTheListsCurrentLineIsInstalledOnce(t *testing.T) {
	var requests atomic.Int32
	url := serve(t, func(count int32, w http.ResponseWriter, r *http.Request) {
		requests.Store(count)
		fmt.Fprint(w, r.URL.Path)
	})
	n := node{t.TempDir()}
	for _, version := range []string{"/a", "/b", "/a", "/a"} {
		n.install(t, url+version, []byte(version))
	}
	if requests.Load() != 3 {
		t.Errorf("downloaded %d times, want 3", requests.Load())
	}
}
