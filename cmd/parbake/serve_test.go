package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/parbake/parbake/internal/part/initrd"
)

const servedCluster = `
version: 1
name: demo
os: flatcar
artifacts: {mirror: "http://192.0.2.2:8080/artifacts"}
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11, mac: "52:54:00:00:00:11"}
  - {name: s1, links: {storage: {mac: "52:54:00:00:01:31"}}}
  - {name: w1, mac: "52:54:00:00:00:21", link: {bond: {members: ["52:54:00:00:00:21", "52:54:00:00:00:22"]}}}
pools:
  - {name: spot, maxNodes: 1}
`

// A serving is parbake serve, running on loopback with both its streams in one file.
type serving struct {
	t    *testing.T
	log  string
	stop func() (exitCode int)
}

func startServe(t *testing.T, flags ...string) serving {
	dir := t.TempDir()
	const release = "cache/stable.release.flatcar-linux.net/amd64-usr/current/flatcar_production_"
	for name, contents := range map[string]string{
		"cluster.yaml":                servedCluster,
		release + "pxe.vmlinuz":       "",
		release + "pxe_image.cpio.gz": "",
	} {
		path := filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(contents), 0o644))
		if err != nil {
			t.Fatal(err)
		}
	}
	return serveFolder(t, dir, flags...)
}

// serveFolder serves the cluster.yaml and the cache in a folder.
func serveFolder(t *testing.T, dir string, flags ...string) serving {
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	exit := make(chan int, 1)
	go func() {
		defer log.Close()
		args := []string{"serve", dir + "/cluster.yaml", "--listen", "127.0.0.1:0", "--cache", dir + "/cache"}
		exit <- (&app{stdout: log, stderr: log}).run(ctx, append(args, flags...))
	}()
	stop := func() int {
		cancel()
		return <-exit
	}
	return serving{t: t, log: log.Name(), stop: stop}
}

// await returns the last group of a pattern, once the output matches it.
func (s serving) await(pattern string) string {
	s.t.Helper()
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		log, err := os.ReadFile(s.log)
		if match := regexp.MustCompile(pattern).FindSubmatch(log); match != nil {
			return string(match[len(match)-1])
		}
		if err != nil || time.Since(start) > 30*time.Second {
			s.t.Fatalf("no %s (%v) in:\n%s", pattern, err, log)
		}
	}
}

func (s serving) get(url, want string) string {
	s.t.Helper()
	response, err := http.Get(url)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || !strings.Contains(string(body), want) {
		s.t.Fatalf("%s: no %q (%v) in:\n%s", url, want, err, body)
	}
	return string(body)
}

func TestServeShowsEachMachine(t *testing.T) {
	s := startServe(t, "--adopt-into", "spot")
	url := s.await(`Serving 2 configs at (\S+)/boot.ipxe`)

	script := s.get(url+"/mac/52-54-00-00-00-21.ipxe", "w1, running from memory")
	// Flatcar's initramfs could not fetch the config over a bond, so iPXE does.
	config := regexp.MustCompile(`\ninitrd (\S+/machine/(\w+)/)config.cpio.gz`).FindStringSubmatch(script)
	if config == nil {
		t.Fatalf("the config is no initrd in:\n%s", script)
	}
	s.get(config[1]+"config.cpio.gz", string(initrd.GzipMagic))
	s.get(config[1]+"config.ign", `"data:,w1%0A"`)
	// The pool takes neither a node that is left out nor the other card of a bond, nor that of a further link.
	s.get(url+"/mac/52-54-00-00-00-11.ipxe", "is left out")
	s.get(url+"/mac/52-54-00-00-00-22.ipxe", "is left out")
	s.get(url+"/mac/52-54-00-00-01-31.ipxe", "is left out")
	s.get(url+"/mac/52-54-00-00-00-98.ipxe", "spot, running from memory")
	s.get(url+"/mac/52-54-00-00-00-99.ipxe", "pool spot is full")
	s.await(`\d\d:\d\d:\d\d  w1    52:54:00:00:00:21  127.0.0.1        config     runs from memory\n`)

	if code := s.stop(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	s.await(`Stopped.*\n  w1 .* config\n  spot  52:54:00:00:00:98 .* script\n` +
		`.*\n  - \{name: node-000099, mac: "52:54:00:00:00:99"\}\n`)
	if log := s.await(`(?s).*`); strings.Contains(log, config[2]) {
		t.Errorf("the log shows a config URL:\n%s", log)
	}
}

func TestServeSpeaksJSON(t *testing.T) {
	s := startServe(t, "--format", "json", "--expose-control-plane")
	defer s.stop()
	url := s.await(`^\{"url":"(\S+)/boot.ipxe","notes":.*"problems":.*cp1 holds etcd data.*\}\n`)
	s.get(url+"/mac/52-54-00-00-00-11.ipxe", "cp1, running from memory")
	s.get(url+"/mac/52-54-00-00-00-99.ipxe", "is not in the cluster file")
	s.await(`\n\{"time":"\S+","node":"cp1","mac":"52:54:00:00:00:11","ip":"127.0.0.1","step":"script"\}\n` +
		`.*"step":"unknown"`)
}
