package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/parbake/parbake/e2e/internal/measure"
)

const runs = 5

// Outputs go below one folder, which is removed before the next fleet.
const (
	outputs   = "out"
	reference = outputs + "/reference" // the plain fleet, built off the clock
)

type result struct {
	fleet
	plain, varied, copy measure.Runs
	diff, loop, library time.Duration
	workerBytes         int
}

func (f fleet) program(name string) string {
	return filepath.Join(f.programs, name)
}

func (f fleet) measure() (*result, error) {
	defer os.RemoveAll(filepath.Join(f.dir, outputs))
	r := &result{fleet: f}
	steps := []func() error{f.write, r.prepare, r.timeBuilds, r.timeDiff}
	if f.withPeers {
		steps = []func() error{f.write, r.prepare, r.preparePeers, r.timeBuilds, r.timeDiff, r.finishPeers}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// prepare builds both fleets off the clock, since a cluster's first build also creates its secrets.
func (r *result) prepare() error {
	const variedReference = outputs + "/varied-reference"
	if _, err := measure.Time(r.dir, r.program("parbake"), "build", plainFile, "-o", reference); err != nil {
		return err
	}
	if _, err := measure.Time(r.dir, r.program("parbake"), "build", variedFile, "-o", variedReference); err != nil {
		return err
	}
	worker, err := r.config(reference, servers)
	if err != nil {
		return err
	}
	r.workerBytes = len(worker)
	return r.checkVaried(variedReference)
}

// timeBuilds takes the jobs in turn, so that a busy moment slows them alike.
func (r *result) timeBuilds() error {
	const out = outputs + "/timed"
	for round := range runs {
		err := errors.Join(
			r.clear(out), r.plain.Add(r.dir, r.program("parbake"), "build", plainFile, "-o", out),
			r.clear(out), r.varied.Add(r.dir, r.program("parbake"), "build", variedFile, "-o", out),
			r.clear(out), r.copy.Add(r.dir, "cp", "-r", reference, out),
			r.timeLoop(round),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

// clear removes a job's output, and waits for the disk. The next job would otherwise share the cores with its writing.
func (r *result) clear(out string) error {
	defer syscall.Sync()
	return os.RemoveAll(filepath.Join(r.dir, out))
}

func (r *result) timeDiff() (err error) {
	r.diff, err = measure.Time(r.dir, r.program("parbake"), "diff", plainFile, changedFile)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		return errors.Join(errors.New("diff found no difference"), err)
	}
	return nil
}
