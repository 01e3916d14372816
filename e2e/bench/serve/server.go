package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// A server is parbake serve or Matchbox, running.
type server struct {
	url    string
	cmd    *exec.Cmd
	ended  chan error
	client *http.Client
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}

func (b bench) startParbake(file string) (*server, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	return b.start(address, b.path("parbake"), "serve", b.path(file), "--listen", address, "--cache", b.path("cache"))
}

// start runs a server and waits until it answers. Its log goes to a file.
func (b bench) start(address, program string, args ...string) (*server, error) {
	logFile, err := os.CreateTemp(b.dir, "log")
	if err != nil {
		return nil, err
	}
	defer logFile.Close()
	s := &server{
		url:   "http://" + address,
		cmd:   exec.Command(program, args...),
		ended: make(chan error, 1),
		// Each request has a connection of its own, as those of iPXE and Ignition do.
		client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Minute},
	}
	s.cmd.Stdout, s.cmd.Stderr = logFile, logFile
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	go func() { s.ended <- s.cmd.Wait() }()
	for s.get(s.url+"/boot.ipxe", io.Discard) != nil {
		select {
		case err := <-s.ended:
			log, readErr := os.ReadFile(logFile.Name())
			return nil, errors.Join(fmt.Errorf("%s ended:\n%s", program, log), err, readErr)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return s, nil
}

func (s *server) stop() {
	_ = s.cmd.Process.Kill() // It may have ended already.
	<-s.ended
}

func (s *server) get(url string, into io.Writer) error {
	response, err := s.client.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	_, err = io.Copy(into, response.Body)
	return err
}

// peakMemory returns the most bytes that the server has had resident since it started.
func (s *server) peakMemory() (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	kib, err := strconv.Atoi(find(`VmHWM:\s+(\d+)`, string(status)))
	return kib << 10, err
}

func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// atOnce releases n clients together, and returns the time until the last is done.
func atOnce(n int, client func(i int) error) (time.Duration, error) {
	var clients sync.WaitGroup
	release, errs := make(chan struct{}), make(chan error, n)
	for i := range n {
		clients.Go(func() {
			<-release
			if err := client(i); err != nil {
				errs <- err
			}
		})
	}
	start := time.Now()
	close(release)
	clients.Wait()
	if failed := len(errs); failed > 0 {
		return 0, fmt.Errorf("%d of %d clients failed, the first with: %w", failed, n, <-errs)
	}
	return time.Since(start), nil
}
