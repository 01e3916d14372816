// Package measure holds what the benchmarks share: it times commands, and prints tables and goals as Markdown.
package measure

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/parbake/parbake/e2e/internal/parbake"
)

// MB is the unit in which memory is printed.
const MB = 1_000_000

// Main runs a benchmark in a temporary folder that holds parbake, built from the checkout, and prints its goals.
// It exits with 1 if the benchmark fails or a goal is missed.
func Main(benchmark func(dir string, goals *Goals) error) {
	log.SetFlags(0)
	if err := inTempDir(benchmark); err != nil {
		log.Fatal(err)
	}
}

func inTempDir(benchmark func(dir string, goals *Goals) error) error {
	// /tmp may be held in memory, and users write to disks.
	dir, err := os.MkdirTemp("/var/tmp", "parbake-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := Build(filepath.Join(dir, "parbake"), parbake.Checkout(), "./cmd/parbake"); err != nil {
		return err
	}
	var goals Goals
	if err := benchmark(dir, &goals); err != nil {
		return err
	}
	return goals.report()
}

// Build compiles a package of a module as a release is compiled: optimised, and without cgo.
func Build(program, module, pkg string) error {
	_, err := Time(module, "env", "CGO_ENABLED=0", "go", "build", "-o", program, pkg)
	return err
}

// Time runs a command in dir and returns how long it took, even if it failed.
func Time(dir string, command ...string) (time.Duration, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if err != nil {
		return took, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return took, nil
}

// Runs collects the runs of one command.
type Runs struct {
	times []time.Duration
	// PeakBytes is the most memory that any run had resident.
	PeakBytes int
}

// Add runs the command once more, in dir.
func (r *Runs) Add(dir string, command ...string) error {
	// GNU time reads the peak. Go's own child would inherit that of the benchmark.
	report := filepath.Join(dir, "peak-memory")
	took, err := Time(dir, append([]string{"/usr/bin/time", "--format=%M", "--output=" + report}, command...)...)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(report)
	if err != nil {
		return err
	}
	var kibibytes int
	if _, err := fmt.Sscan(string(text), &kibibytes); err != nil {
		return fmt.Errorf("%s: %w", report, err)
	}
	r.times = append(r.times, took)
	r.PeakBytes = max(r.PeakBytes, kibibytes<<10)
	return nil
}

// Median returns the time of the middle run.
func (r *Runs) Median() time.Duration {
	return slices.Sorted(slices.Values(r.times))[len(r.times)/2]
}
