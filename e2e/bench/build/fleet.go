package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/parbake/parbake/e2e/internal/cache"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

const (
	runs    = 5
	servers = 3

	// The fleets of one mode share a folder for these, and so their secrets: other keys would compress to other sizes.
	original = "../cluster.yaml"
	changed  = "../changed.yaml"
)

type fleet struct {
	mode        string
	nodes       int
	binary, dir string
}

type result struct {
	build, butane, copy, diff time.Duration
	peakBytes, workerBytes    int64
}

func buildParbake(dir string) (string, error) {
	binary := filepath.Join(dir, "parbake")
	_, _, err := timed(parbake.Checkout(), "go", "build", "-o", binary, "./cmd/parbake")
	return binary, err
}

// clusterFile gives every node its own name, static address and MAC address.
func (f fleet) clusterFile(swappiness int) []byte {
	text := fmt.Appendf(nil, `version: 1
name: bench
os: flatcar
sshKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f]
flannel: {mode: %s}
network: {pods: 10.128.0.0/11}
link: {gateway: 10.1.0.1}
dns: {nameservers: [10.1.0.2]}
host: {sysctls: {vm.swappiness: %d}}
nodes:
`, f.mode, swappiness)
	for i := range f.nodes {
		role := "worker"
		if i < servers {
			role = map[string]string{"docker": "etcd", "cni": "control-plane"}[f.mode]
		}
		text = fmt.Appendf(text, "  - {name: n%05d, roles: [%s], ip: 10.1.%d.%d/16, mac: \"52:54:00:00:%02x:%02x\"}\n",
			i, role, 1+i/250, 1+i%250, i/256, i%256)
	}
	return text
}

func (f fleet) measure() (*result, error) {
	defer os.RemoveAll(f.dir)
	err := errors.Join(os.MkdirAll(f.dir, 0o700),
		os.WriteFile(filepath.Join(f.dir, original), f.clusterFile(1), 0o600),
		os.WriteFile(filepath.Join(f.dir, changed), f.clusterFile(2), 0o600))
	if err != nil {
		return nil, err
	}
	// This build is off the clock: it makes the files for butane, and the secrets if there are none.
	if _, _, err := timed(f.dir, f.binary, "build", original, "-o", "source", "--butane"); err != nil {
		return nil, err
	}
	var r result
	var builds, copies []time.Duration
	for i := range runs {
		out := "out" + strconv.Itoa(i)
		build, peak, err := timed(f.dir, f.binary, "build", original, "-o", out)
		if err != nil {
			return nil, err
		}
		copying, _, err := timed(f.dir, "cp", "-r", out, out+"-copy")
		if err != nil {
			return nil, err
		}
		builds, copies, r.peakBytes = append(builds, build), append(copies, copying), max(r.peakBytes, peak)
	}
	r.build, r.copy = median(builds), median(copies)
	worker, err := os.Stat(filepath.Join(f.dir, "out0", fmt.Sprintf("n%05d.ign", servers)))
	if err != nil {
		return nil, err
	}
	r.workerBytes = worker.Size()
	if r.butane, err = f.butaneLoop(); err != nil {
		return nil, err
	}
	r.diff, _, err = timed(f.dir, f.binary, "diff", original, changed)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		return nil, errors.Join(errors.New("diff found no difference"), err)
	}
	return &r, nil
}

// butaneLoop times butane on every node, and checks, off the clock, that it did the same job.
func (f fleet) butaneLoop() (total time.Duration, err error) {
	for i := range f.nodes {
		name := fmt.Sprintf("n%05d", i)
		took, _, err := timed(f.dir, cache.Program("butane"), "-o", "source/"+name+".json", "source/"+name+".bu")
		if err != nil {
			return 0, err
		}
		total += took
		theirs, err := readJSON(filepath.Join(f.dir, "source", name+".json"))
		ours, ourErr := readJSON(filepath.Join(f.dir, "out0", name+".ign"))
		if err != nil || ourErr != nil || !reflect.DeepEqual(theirs, ours) {
			return 0, errors.Join(fmt.Errorf("butane and parbake give different configs for %s", name), err, ourErr)
		}
	}
	return total, nil
}

func readJSON(path string) (value any, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

func timed(dir string, args ...string) (took time.Duration, peakBytes int64, err error) {
	var stderr bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	start := time.Now()
	err = cmd.Run()
	if took = time.Since(start); err != nil {
		return took, 0, fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return took, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10, nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
