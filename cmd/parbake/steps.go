package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// steps counts finished nodes on one line of a terminal, once the work has taken long enough to wonder about.
type steps struct {
	out   io.Writer // nil if stderr is not a terminal
	label string
	total int

	mu       sync.Mutex
	done     int
	nextDraw time.Time
}

func (a *app) startProgress(label string, total int) *steps {
	s := &steps{label: label, total: total, nextDraw: time.Now().Add(time.Second / 2)}
	if f, ok := a.stderr.(*os.File); ok && a.format != "json" && term.IsTerminal(int(f.Fd())) {
		s.out = f
	}
	return s
}

func (s *steps) step() {
	if s.out == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done++; time.Now().After(s.nextDraw) {
		s.nextDraw = time.Now().Add(time.Second / 10)
		fmt.Fprintf(s.out, "\r%s %d of %d", s.label, s.done, s.total)
	}
}

func (s *steps) end() {
	if s.out != nil {
		fmt.Fprint(s.out, "\r\x1b[K")
	}
}
