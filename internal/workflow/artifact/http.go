package artifact

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	// stallTimeout ends an attempt that has received nothing for this long.
	stallTimeout = time.Minute
	// maxIndexSize bounds checksum lists, signatures, keys and stream metadata.
	maxIndexSize = 8 << 20
)

var errStalled = fmt.Errorf("nothing received for %v", stallTimeout)

// statusError is an HTTP answer other than the file.
type statusError struct {
	url        string
	code       int
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.url, e.code, http.StatusText(e.code))
}

// rateLimited also holds for a 403 that names a wait, as some servers answer in place of 429.
func (e *statusError) rateLimited() bool {
	return e.code == http.StatusTooManyRequests || e.code == http.StatusForbidden && e.retryAfter > 0
}

// get requests a publisher's URL, or its place in the mirror, from offset on.
func (f *Fetcher) get(ctx context.Context, publisherURL string, offset int64) (*http.Response, error) {
	if f.Mirror != nil {
		publisherURL = f.Mirror.JoinPath(mirrorPathOf(publisherURL)).String()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, publisherURL, nil)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	req.Header.Set("User-Agent", "parbake")
	// Without this, net/http would unpack a .gz that a server labels as encoded.
	req.Header.Set("Accept-Encoding", "identity")
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	client := f.Client
	if client == nil {
		client = http.DefaultClient
	}
	stall := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	body := &watchedBody{url: req.URL, cancel: cancel, timer: stall}
	resp, err := client.Do(req)
	if err != nil {
		body.stop()
		return nil, err
	}
	body.body = resp.Body
	resp.Body = body
	resumed := resp.StatusCode == http.StatusPartialContent &&
		strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset))
	if resp.StatusCode != http.StatusOK && !resumed {
		resp.Body.Close()
		return nil, &statusError{url: req.URL.Redacted(), code: resp.StatusCode, retryAfter: retryAfter(resp.Header)}
	}
	return resp, nil
}

// watchedBody cancels its request when the bytes stop coming.
type watchedBody struct {
	body   io.ReadCloser
	url    *url.URL
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	b.timer.Reset(stallTimeout)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s: %w", b.url.Redacted(), err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.stop()
	return b.body.Close()
}

func (b *watchedBody) stop() {
	b.timer.Stop()
	b.cancel(nil)
}

// extend appends to file what it lacks of the download.
func (f *Fetcher) extend(ctx context.Context, file *os.File, d download) error {
	offset, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	// With nothing to check against, halves of two versions would go unnoticed.
	if !d.verifiable() {
		offset = 0
	}
	resp, err := f.get(ctx, d.url, offset)
	if offset > 0 && isPastTheEnd(err) {
		return nil // all of it is here, or verification will say otherwise
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		offset = 0
	}
	if err := file.Truncate(offset); err != nil {
		return err
	}
	var w io.Writer = io.NewOffsetWriter(file, offset)
	if f.Progress != nil {
		size := resp.ContentLength
		if size >= 0 {
			size += offset
		}
		bar := f.Progress(d.path, offset, size)
		defer bar.Close()
		w = io.MultiWriter(w, bar)
	}
	_, err = io.Copy(w, resp.Body)
	return err
}

func isPastTheEnd(err error) bool {
	status, answered := errors.AsType[*statusError](err)
	return answered && status.code == http.StatusRequestedRangeNotSatisfiable
}

// mirrorPathOf turns a publisher's URL into its path in the mirror layout.
func mirrorPathOf(publisherURL string) string {
	_, path, _ := strings.Cut(publisherURL, "://")
	return path
}
