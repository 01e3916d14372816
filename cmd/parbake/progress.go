package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress returns a writer that draws a bar as bytes pass, from offset to size.
// Anywhere but on a terminal, one line says what has begun.
func (a *app) progress(label string, offset, size int64) io.WriteCloser {
	if file, ok := a.stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) || a.format == "json" || size == 0 {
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
