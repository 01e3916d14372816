package main

import (
	"io"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress returns a writer that draws a bar as bytes pass, from offset to size.
// Anywhere but on a terminal, one line says what has begun.
func (a *app) progress(label string, offset, size int64) io.WriteCloser {
	if !a.drawsProgress() || size == 0 {
		a.notef("%s", label)
		return progressBar{}
	}
	bar := progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(a.stderr),
		progressbar.OptionSetDescription(label),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(15),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
	_ = bar.Set64(offset)
	return progressBar{bar}
}

// progressBar never fails: trouble with the terminal must not end a download.
type progressBar struct{ bar *progressbar.ProgressBar }

func (p progressBar) Write(data []byte) (int, error) {
	if p.bar != nil {
		_ = p.bar.Add(len(data))
	}
	return len(data), nil
}

func (p progressBar) Close() error {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
	return nil
}

func (a *app) drawsProgress() bool {
	return isTerminal(a.stderr) && a.format != "json"
}

// steps counts finished nodes on a terminal, once the work has taken long enough to wonder about.
type steps struct {
	bar  *progressbar.ProgressBar
	from time.Time
	done atomic.Int64
}

func (a *app) startProgress(label string, total int) *steps {
	return &steps{from: time.Now().Add(time.Second / 2), bar: progressbar.NewOptions(total,
		progressbar.OptionSetVisibility(a.drawsProgress()),
		progressbar.OptionSetWriter(a.stderr),
		progressbar.OptionSetDescription(label),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)}
}

func (s *steps) step() {
	if done := s.done.Add(1); time.Now().After(s.from) {
		_ = s.bar.Set64(done)
	}
}

// end clears the bar. The zero value, for work that never began, has none.
func (s *steps) end() {
	if s.bar != nil {
		_ = s.bar.Finish()
	}
}
