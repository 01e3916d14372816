package server_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/parbake/parbake/internal/workflow/artifact"
	"github.com/parbake/parbake/internal/workflow/netboot"
	"github.com/parbake/parbake/internal/workflow/netboot/netboottest"
	"github.com/parbake/parbake/internal/workflow/netboot/roster"
	"github.com/parbake/parbake/internal/workflow/netboot/server"
	"github.com/parbake/parbake/pkg/cluster"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string, contents []byte) {
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, contents, 0o644))
}

// options describe w1, which installs, and w2, which runs from memory.
func options(t *testing.T) server.Options {
	dir := t.TempDir()
	write(t, dir+"/cache/os.example/vmlinuz", []byte("the kernel"))
	write(t, dir+"/cache/os.example/image.cpio.gz", []byte("the initrd"))
	return server.Options{
		Cluster:  &cluster.Cluster{Shared: cluster.Shared{Name: "demo"}},
		Targets:  []*netboot.Target{netboottest.Installing("w1", 1), netboottest.Live("w2", 2)},
		Cache:    artifact.Cache(dir + "/cache"),
		StateDir: dir + "/state",
		Listen:   "127.0.0.1:0",
		ErrorLog: log.New(io.Discard, "", 0),
	}
}

type running struct {
	t      *testing.T
	url    netboot.URL
	client *http.Client

	mu     sync.Mutex
	events []string
}

func start(t *testing.T, opts server.Options) *running {
	r := &running{t: t, client: &http.Client{Transport: &http.Transport{}}}
	opts.Report = func(e roster.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, strings.TrimSpace(fmt.Sprint(e.Node, " ", e.Step, " ", e.Detail)))
	}
	s, err := server.New(opts)
	check(t, err)
	r.url = s.URL()
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- s.Run(ctx) }()
	t.Cleanup(func() {
		r.client.CloseIdleConnections()
		stop()
		check(t, <-ended)
	})
	return r
}

func (r *running) log() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.events, "\n")
}

func (r *running) do(method, url, body string, want int, header ...string) string {
	r.t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	check(r.t, err)
	if header != nil {
		request.Header.Set(header[0], header[1])
	}
	response, err := r.client.Do(request)
	check(r.t, err)
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	check(r.t, err)
	if response.StatusCode != want {
		r.t.Fatalf("%s %s: %s, want %d", method, url, response.Status, want)
	}
	return string(got)
}

func (r *running) get(url string) string {
	r.t.Helper()
	return r.do(http.MethodGet, url, "", http.StatusOK)
}

// script follows the entry script as iPXE would.
func (r *running) script(mac string) string {
	next := find(r.t, `chain --autofree (\S+)`, r.get(r.url.Join("boot.ipxe")))
	return r.get(strings.NewReplacer("${mac:hexhyp}", mac, "${uuid}", "").Replace(next))
}

func find(t *testing.T, pattern, text string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in\n%s", pattern, text)
	}
	return match[1]
}

func TestAMachineInstallsOnce(t *testing.T) {
	r := start(t, options(t))
	script := r.script("52-54-00-00-00-01")
	kernel := r.get(find(t, `kernel (\S+)`, script))
	initrd := r.get(find(t, `initrd (\S+)`, script))
	if kernel != "the kernel" || initrd != "the initrd" {
		t.Errorf("got %q and %q", kernel, initrd)
	}
	configURL := find(t, `ignition.config.url=(\S+/[0-9a-f]{32}/\S+)`, script)
	var config netboottest.Config
	check(t, json.Unmarshal([]byte(r.get(configURL)), &config))
	r.get(config.Installer.Mirror.Join("os.example/vmlinuz"))

	report := "\x1b[2Jcurl " + config.Installer.DoneURL[len(r.url):]
	r.do(http.MethodPost, config.Installer.FailedURL, report, http.StatusNoContent)
	r.do(http.MethodGet, config.Installer.DoneURL, "", http.StatusMethodNotAllowed)
	r.do(http.MethodPost, config.Installer.DoneURL, "", http.StatusNoContent)
	r.do(http.MethodGet, configURL, "", http.StatusNotFound)
	script = r.script("52:54:00:00:00:01")
	if strings.Contains(script, "kernel") || !strings.HasSuffix(script, "exit 1\n") {
		t.Errorf("an installed machine got\n%s", script)
	}
	want := `w1 script
w1 kernel
w1 initrd
w1 config installs to /dev/sda
w1 failed the installer says:
[2Jcurl /machine/(hidden)/installed
w1 installed 1 of 1
w1 disk is installed and boots from its disk`
	if got := r.log(); got != want {
		t.Errorf("the log is\n%s", got)
	}
}

func TestAnUnknownMachineIsNamedAndGetsNothing(t *testing.T) {
	r := start(t, options(t))
	want := "#!ipxe\necho parbake: 52:54:00:00:00:ab is not in the cluster file\nexit 1\n"
	if got := r.script("52-54-00-00-00-AB"); got != want || !strings.HasPrefix(r.log(), "unknown") {
		t.Errorf("got\n%s\nand the log\n%s", got, r.log())
	}
}

func TestConfigURLsDifferFromServerToServer(t *testing.T) {
	token := func() string { return find(t, `machine/(\w+)`, start(t, options(t)).script("52-54-00-00-00-02")) }
	if first, second := token(), token(); first == second {
		t.Errorf("both are %s", first)
	}
}

func TestNothingIsListedAndNoPathLeavesTheCache(t *testing.T) {
	opts := options(t)
	write(t, string(opts.Cache)+"/../outside", []byte("private"))
	write(t, string(opts.Cache)+"/os.example/.partial", []byte("unverified"))
	check(t, os.Symlink("../outside", string(opts.Cache)+"/link"))
	check(t, os.Symlink("..", string(opts.Cache)+"/up"))
	check(t, syscall.Mkfifo(string(opts.Cache)+"/fifo", 0o600))
	r := start(t, opts)
	for _, path := range []string{
		"", "artifacts/", "artifacts/os.example", "artifacts/os.example/", "mac/", "machine/", "os/52-54-00-00-00-01/",
		"artifacts/../outside", "artifacts/%2e%2e/outside", "artifacts/..%2foutside",
		"artifacts/link", "artifacts/up/outside",
		"artifacts/os.example/.partial", "artifacts/fifo", "artifacts/a%00b",
		"os/52-54-00-00-00-01/%2e%2e/outside", "os/52-54-00-00-00-09/os.example/vmlinuz",
		"mac/w1.ipxe", "machine/w1/config.ign", "machine/" + strings.Repeat("0", 32) + "/config.ign",
	} {
		r.do(http.MethodGet, r.url.Join(path), "", http.StatusNotFound)
	}
	r.do(http.MethodPut, r.url.Join("artifacts/os.example/vmlinuz"), "other", http.StatusMethodNotAllowed)
	huge := strings.Repeat("a", 20<<10)
	r.do(http.MethodGet, r.url.Join("boot.ipxe"), "", http.StatusRequestHeaderFieldsTooLarge, "Cookie", huge)
}

func TestALargeFileArrivesWholeOrInPart(t *testing.T) {
	opts := options(t)
	file := make([]byte, 3<<20+17)
	rand.Read(file)
	write(t, string(opts.Cache)+"/big", file)
	r := start(t, opts)
	url := r.url.Join("artifacts/big")
	if r.get(url) != string(file) {
		t.Error("the file was changed on its way")
	}
	if r.do(http.MethodGet, url, "", http.StatusPartialContent, "Range", "bytes=5-2500000") != string(file[5:2500001]) {
		t.Error("the range is wrong")
	}
}

// certificate returns httptest's, which is for 127.0.0.1.
func certificate(t *testing.T) *tls.Certificate {
	donor := httptest.NewTLSServer(nil)
	t.Cleanup(donor.Close)
	return &donor.TLS.Certificates[0]
}

func TestUnderTLSTheConfigTravelsAsAnInitrd(t *testing.T) {
	opts := options(t)
	opts.Certificate = certificate(t)
	r := start(t, opts)
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(opts.Certificate.Leaf)
	r.client.Transport = &http.Transport{TLSClientConfig: trust}

	script := r.script("52-54-00-00-00-01")
	if strings.Contains(script, "ignition.config.url") || strings.Contains(script, "http://") {
		t.Errorf("script:\n%s", script)
	}
	initrd := r.get(find(t, `initrd (https://\S+config.cpio.gz)`, script))
	var config netboottest.Config
	check(t, json.Unmarshal(bytes.TrimPrefix([]byte(initrd), []byte("initrd ")), &config))

	// The installer trusts only what its config holds.
	trust = &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(config.Installer.CA)
	r.client.CloseIdleConnections()
	r.client.Transport = &http.Transport{TLSClientConfig: trust}
	r.do(http.MethodPost, config.Installer.DoneURL, "", http.StatusNoContent)
}

func TestAServerThatCannotWorkDoesNotStart(t *testing.T) {
	for want, change := range map[string]func(*server.Options){
		"lacks OS files": func(o *server.Options) {
			o.Cache += "/none"
		},
		"os.example/rootfs": func(o *server.Options) {
			o.Targets[1].Files.Rootfs = "os.example/rootfs"
		},
		"all of which is served": func(o *server.Options) {
			o.Private = []string{string(o.Cache) + "/new/state"}
		},
		"w2: the kernel line has": func(o *server.Options) {
			o.Targets[1].Arguments = []string{strings.Repeat("a", 2000)}
		},
		"no network interface": func(o *server.Options) {
			o.Interface = "absent0"
		},
		"must be https": func(o *server.Options) {
			o.Certificate = certificate(t)
			o.URL = "http://192.0.2.2"
		},
		"would refuse the certificate": func(o *server.Options) {
			o.Certificate = certificate(t)
			o.URL = "https://192.0.2.2"
		},
	} {
		opts := options(t)
		change(&opts)
		if _, err := server.New(opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Stat(opts.StateDir); err == nil {
			t.Errorf("%s: the state was touched", want)
		}
	}
}
