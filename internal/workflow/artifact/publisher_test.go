package artifact

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// publishers stands in for every host, in memory, so that tests can run on the
// fake clock of testing/synctest.
type publishers struct {
	files map[string]string // by host and path
	// fault, if set, may spoil the answer to the nth request.
	fault func(n int, resp *http.Response)

	mu       sync.Mutex
	requests []string
}

func (p *publishers) RoundTrip(req *http.Request) (*http.Response, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	path := req.URL.Host + req.URL.Path
	p.requests = append(p.requests, strings.TrimSpace(path+" "+req.Header.Get("Range")))
	w := httptest.NewRecorder()
	if text, ok := p.files[path]; ok {
		http.ServeContent(w, req, "", time.Time{}, strings.NewReader(text))
	} else {
		http.NotFound(w, req)
	}
	resp := w.Result()
	resp.Request = req
	if p.fault != nil {
		p.fault(len(p.requests), resp)
	}
	return resp, nil
}

// breakAfter lets n bytes of the body through, and then returns what fail does.
func breakAfter(resp *http.Response, n int64, fail func() error) {
	resp.Body = io.NopCloser(io.MultiReader(io.LimitReader(resp.Body, n), failingReader(fail)))
}

type failingReader func() error

func (fail failingReader) Read([]byte) (int, error) { return 0, fail() }

func newFetcher(t *testing.T, files map[string]string) (*Fetcher, *publishers) {
	p := &publishers{files: files}
	return &Fetcher{Cache: Cache(t.TempDir()), Client: &http.Client{Transport: p}, Retries: 3}, p
}

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// expect checks that err says something, or is nil if there is nothing to say.
func expect(t *testing.T, err error, says string) {
	t.Helper()
	if (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
		t.Errorf("got error %v, want %q", err, says)
	}
}
