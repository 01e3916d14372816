package web

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

// A pipeListener keeps connections in memory, where synctest's clock governs their deadlines.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

const fileSize = 4 * paceChunk

// withConnection serves /artifacts/big to one client. stop returns when the server has.
func withConnection(t *testing.T, client func(t *testing.T, conn net.Conn, stop func())) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "big"), make([]byte, fileSize), 0o600); err != nil {
		t.Fatal(err)
	}
	cache, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer cache.Close()
	synctest.Test(t, func(t *testing.T) {
		listener, ended := make(pipeListener), make(chan struct{})
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer close(ended)
			if err := Serve(ctx, listener, (&Site{Cache: cache}).Handler(), log.New(t.Output(), "", 0)); err != nil {
				t.Error(err)
			}
		}()
		stop := func() { cancel(); <-ended }
		defer stop()
		ours, theirs := net.Pipe()
		defer ours.Close()
		listener <- theirs
		client(t, ours, stop)
	})
}

// download asks for the file, calls pause before each chunk, and returns how many bytes came.
func download(t *testing.T, conn net.Conn, pause func()) (total int64) {
	fmt.Fprint(conn, "GET /artifacts/big HTTP/1.1\r\nHost: boot\r\n\r\n")
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	for n := int64(0); err == nil; total += n {
		pause()
		n, err = io.CopyN(io.Discard, response.Body, paceChunk/2)
	}
	return total
}

func TestARequestThatNeverEndsIsDropped(t *testing.T) {
	withConnection(t, func(t *testing.T, conn net.Conn, _ func()) {
		start := time.Now()
		fmt.Fprint(conn, "GET /boot.ipxe HTTP/1.1\r\n")
		if _, err := io.ReadAll(conn); err != nil || time.Since(start) > time.Minute {
			t.Errorf("closed after %v: %v", time.Since(start), err)
		}
	})
}

func TestASlowDownloadMayTakeItsTime(t *testing.T) {
	withConnection(t, func(t *testing.T, conn net.Conn, _ func()) {
		if got := download(t, conn, func() { time.Sleep(writeTimeout / 4) }); got != fileSize {
			t.Errorf("cut off after %d bytes", got)
		}
	})
}

func TestAStalledDownloadIsDropped(t *testing.T) {
	withConnection(t, func(t *testing.T, conn net.Conn, _ func()) {
		if download(t, conn, func() { time.Sleep(2 * writeTimeout) }) == fileSize {
			t.Error("the server waited")
		}
	})
}

func TestStoppingLetsAQuickDownloadFinishAndCutsASlowOne(t *testing.T) {
	for pause, finishes := range map[time.Duration]bool{shutdownGrace / 20: true, shutdownGrace: false} {
		withConnection(t, func(t *testing.T, conn net.Conn, stop func()) {
			got := download(t, conn, func() {
				go stop()
				time.Sleep(pause)
			})
			if (got == fileSize) != finishes {
				t.Errorf("with pauses of %v, %d bytes came", pause, got)
			}
		})
	}
}

func TestConnectionsBeyondTheLimitAreClosed(t *testing.T) {
	track := limitConnections(1)
	accepted := func() (net.Conn, bool) {
		conn, _ := net.Pipe()
		track(conn, http.StateNew)
		return conn, conn.SetDeadline(time.Time{}) == nil
	}
	first, firstOK := accepted()
	second, secondOK := accepted()
	track(second, http.StateClosed)
	track(first, http.StateClosed)
	if _, thirdOK := accepted(); !firstOK || secondOK || !thirdOK {
		t.Errorf("accepted: %t, %t, %t", firstOK, secondOK, thirdOK)
	}
}
