package lab

import (
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A Dial is a TCP connection from one of the service host's addresses to a numeric HOST:PORT.
type Dial struct{ From, To string }

// ExpectAnswered demands that each connection is accepted or refused. Either shows that its packets got through.
func (n *Network) ExpectAnswered(tb testing.TB, dials ...Dial) {
	tb.Helper()
	for i, err := range n.dialAll(dials, 10*time.Second) {
		if err != nil && !errors.Is(err, syscall.ECONNREFUSED) {
			tb.Errorf("%s got no answer from %s: %v", dials[i].From, dials[i].To, err)
		}
	}
}

// ExpectDropped demands that no connection gets an answer of any kind.
func (n *Network) ExpectDropped(tb testing.TB, dials ...Dial) {
	tb.Helper()
	// The kernel answers, so a busy machine takes no longer than an idle one.
	for i, err := range n.dialAll(dials, time.Second) {
		if !os.IsTimeout(err) {
			tb.Errorf("%s dialled %s, and was not dropped: error %v", dials[i].From, dials[i].To, err)
		}
	}
}

func (n *Network) dialAll(dials []Dial, timeout time.Duration) []error {
	errs := make([]error, len(dials))
	var all sync.WaitGroup
	for i, d := range dials {
		all.Go(func() {
			dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(d.From)}, Timeout: timeout}
			err := n.Do(func() error {
				var conn net.Conn
				if conn, errs[i] = dialer.Dial("tcp", d.To); conn != nil {
					return conn.Close()
				}
				return nil
			})
			if err != nil {
				errs[i] = err
			}
		})
	}
	all.Wait()
	return errs
}

// Page gets a URL from one of the service host's addresses, and waits until that works.
func (n *Network) Page(tb testing.TB, timeout time.Duration, from, url string) (page string) {
	tb.Helper()
	Eventually(tb, timeout, func() (err error) {
		page, err = n.Try("curl", "--silent", "--show-error", "--fail", "--globoff", "--noproxy", "*",
			"--max-time", "2", "--interface", from, url)
		return err
	})
	return page
}
