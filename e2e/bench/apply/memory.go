package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/measure"
	"github.com/parbake/parbake/e2e/internal/parbake"
)

//go:embed replay-ssh
var replaySSH []byte

// largestFleet is what fits into the addresses that replay-ssh answers for.
const largestFleet = 60_000

// weighStatus runs status on fleets that have one real member of etcd. Each worker is a process that takes the place
// of ssh, and replays what one real worker has answered. So each differs from its config in its name and its keys.
func weighStatus(tb testing.TB, program string, sizes []int, goals *measure.Goals) {
	s := bootSite(tb, program, 2, 1)
	recorded := s.nodes[1]
	s.replaceSSH(tb, recorded)
	// A node is asked more if it differs, so this one has to differ as the replays will.
	s.Merge(tb, fleetOf(0)+fmt.Sprintf(workerLine, recorded.Name, 250, 1))
	s.Expect(tb, 1, "status", "--address", recorded.Name+"="+recorded.IP)

	measure.Table("`parbake status`, with a replay in place of ssh and of each worker.",
		"Workers", "Their configs", "Peak memory")
	peaks := map[int]int{}
	for _, size := range sizes {
		s.Merge(tb, fleetOf(size))
		peaks[size] = s.peakOfStatus(tb, size)
		measure.Row(fmt.Sprint(size), measure.Megabytes(size*len(recorded.Ignition)), measure.Megabytes(peaks[size]))
	}

	if fewest, most := slices.Min(sizes), slices.Max(sizes); most-fewest >= 1000 {
		each, config := (peaks[most]-peaks[fewest])/(most-fewest), len(recorded.Ignition)
		goals.Add("A further worker takes status less memory than its config of "+kilobytes(config),
			kilobytes(each), each < config)
	}
}

func kilobytes(bytes int) string { return fmt.Sprintf("%.1f KB", float64(bytes)/1000) }

func (s *site) replaceSSH(tb testing.TB, recorded parbake.Node) {
	realSSH, err := exec.LookPath("ssh")
	if err != nil {
		tb.Fatal(err)
	}
	bin := tb.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "ssh"), replaySSH, 0o755); err != nil {
		tb.Fatal(err)
	}
	s.Env = append(s.Env, "PATH="+bin+":"+os.Getenv("PATH"), "REAL_SSH="+realSSH,
		"RECORDED_NAME="+recorded.Name, "RECORDED_ADDRESS="+recorded.IP)
}

const workerLine = "- {name: %s, ip: 10.0.%d.%d/16, link: {gateway: 10.0.255.254}}\n"

func fleetOf(workers int) string {
	var file strings.Builder
	file.WriteString("network: {pods: 100.0.0.0/8}\n")
	file.WriteString("nodes:\n- {name: node1, roles: [etcd, worker], ip: 192.0.2.11/24}\n")
	for i := range workers {
		fmt.Fprintf(&file, workerLine, fmt.Sprint("w", i+1), i/250, i%250+1)
	}
	return file.String()
}

// peakOfStatus ends the test unless status has inspected every worker.
func (s *site) peakOfStatus(tb testing.TB, workers int) int {
	// GNU time reads the peak. Go's own child would inherit that of the benchmark.
	peak := filepath.Join(s.Dir, "peak-memory")
	cmd := s.network.Command("/usr/bin/time", "--quiet", "--format=%M", "--output="+peak,
		s.Program, "status", parbake.File, "--ssh-config", s.SSHConfig, "--format=json")
	cmd.Dir = s.Dir
	cmd.Env = append(cmd.Env, s.Env...)
	cmd.Stderr = os.Stderr
	out, _ := cmd.Output() // The workers differ, so it exits with 1. Any other failure leaves no report.

	var report struct {
		Nodes []struct{ Name, Error string }
	}
	if err := json.Unmarshal(out, &report); err != nil || len(report.Nodes) != workers+1 {
		tb.Fatalf("status reported %d nodes, not %d (%v)", len(report.Nodes), workers+1, err)
	}
	for _, n := range report.Nodes {
		if n.Error != "" {
			tb.Fatalf("status did not inspect %s: %s", n.Name, n.Error)
		}
	}

	var kibibytes int
	text, err := os.ReadFile(peak)
	if err == nil {
		_, err = fmt.Sscan(string(text), &kibibytes)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return kibibytes << 10
}
