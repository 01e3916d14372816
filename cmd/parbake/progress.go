package main

import (
	"io"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
)

// byteProgress returns a writer that draws a bar as bytes pass, from offset to size.
// Anywhere but on a terminal, one line says what has begun.
func (a *app) byteProgress(label string, offset, size int64) io.WriteCloser {
	if !a.drawsProgress() || size == 0 {
		a.note(label)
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

// nodeProgress counts finished nodes on a terminal, once the work has taken long enough to wonder about.
func (a *app) nodeProgress(label string) func(nodes int) (step, end func()) {
	return func(nodes int) (step, end func()) {
		if !a.drawsProgress() {
			return func() {}, func() {}
		}
		bar := progressbar.NewOptions(nodes,
			progressbar.OptionSetWriter(a.stderr),
			progressbar.OptionSetDescription(label),
			progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish(),
		)
		showFrom := time.Now().Add(time.Second / 2)
		var done atomic.Int64
		step = func() {
			finished := done.Add(1)
			if time.Now().After(showFrom) {
				_ = bar.Set64(finished)
			}
		}
		return step, func() { _ = bar.Finish() }
	}
}
