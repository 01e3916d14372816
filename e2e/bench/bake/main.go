// Bake compares parbake bake with cp --sparse=always on disks with the vendors'
// layouts, and with xz on a compressed one.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/parbake/parbake/e2e/internal/parbake"
	"github.com/parbake/parbake/e2e/internal/stock"
)

const cluster = `{version: 1, name: bench, os: %s, nodes: [
  {name: cp1, roles: [control-plane], ip: 192.0.2.11}, {name: w1}, {name: w2}, {name: w3}, {name: w4}]}`

// Each disk holds 1 GiB of data. Flatcar's OEM partition has a cloud agent's 40 MiB.
var disks = []struct {
	os    string
	image stock.Image
}{
	{"flatcar", stock.Image{Layout: stock.FlatcarDisk, Edit: "head -c 984M /dev/urandom >root/data; head -c 37M /dev/urandom >oem/sysext/agent.raw"}},
	{"fcos", stock.Image{Layout: stock.FCOSDisk, Edit: "head -c 900M /dev/urandom >root/data; head -c 124M /dev/urandom >boot/initramfs"}},
}

func main() {
	dir, err := os.MkdirTemp("/var/tmp", "parbake-bench-")
	if err == nil {
		err = bench(dir)
		os.RemoveAll(dir)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func bench(dir string) error {
	if out, err := exec.Command("go", "build", "-C", parbake.Checkout(), "-o", dir, "./cmd/parbake").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "bake\ttime\tmemory\tpeer\ttime\tratio\ttarget")
	row := func(name, peerName string, bake, peer result, target string) {
		fmt.Fprintf(table, "%s\t%.2f s\t%d MB\t%s\t%.2f s\t%.2f\t%s\n",
			name, bake.seconds, bake.megabytes, peerName, peer.seconds, bake.seconds/peer.seconds, target)
	}

	for _, disk := range disks {
		if err := disk.image.Make(filepath.Join(dir, disk.os)); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, disk.os+".yaml"), fmt.Appendf(nil, cluster, disk.os), 0o644); err != nil {
			return err
		}
		r, err := compare(dir, 5, "cp --sparse=always "+disk.os+" out", "./parbake bake "+disk.os+".yaml w1 --image "+disk.os+" -o out")
		if err != nil {
			return err
		}
		row(disk.os+" raw", "cp --sparse=always", r[1], r[0], fmt.Sprintf("%.2f s, 100 MB", 1.2*r[0].seconds+1))
	}

	// Real programs, which compress as an OS does, and the dictionary of xz -9,
	// which decides how much memory unpacking takes.
	programs := stock.Image{Layout: stock.FCOSDisk, Edit: `for i in 1 2 3 4; do cp ../parbake root/$i; done`}
	if err := programs.Make(filepath.Join(dir, "packed")); err != nil {
		return err
	}
	if _, err := measure(dir, "xz -T2 --block-size=192MiB --lzma2=preset=0,dict=64MiB packed"); err != nil {
		return err
	}
	r, err := compare(dir, 1, "xz -dkT1 packed.xz",
		"./parbake bake fcos.yaml w1 --image packed.xz -o out", "./parbake bake fcos.yaml w1 w2 w3 w4 --image packed.xz -o out")
	if err != nil {
		return err
	}
	row("fcos xz", "xz -d", r[1], r[0], "100 MB")
	row("fcos xz, 4 nodes", "1 node", r[2], r[1], "100 MB")
	return nil
}

type result struct {
	seconds   float64
	megabytes int // of the largest process
}

// compare runs commands in turn, and returns the median time and the peak memory of each.
func compare(dir string, rounds int, commands ...string) ([]result, error) {
	results, times := make([]result, len(commands)), make([][]float64, len(commands))
	for range rounds {
		for i, command := range commands {
			r, err := measure(dir, command)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], r.seconds)
			results[i].megabytes = max(results[i].megabytes, r.megabytes)
		}
	}
	for i := range results {
		results[i].seconds = slices.Sorted(slices.Values(times[i]))[rounds/2]
	}
	return results, nil
}

func measure(dir, command string) (result, error) {
	defer os.RemoveAll(filepath.Join(dir, "out"))
	cmd := exec.Command("/usr/bin/time", append([]string{"--format=%M", "--output=memory"}, strings.Fields(command)...)...)
	cmd.Dir = dir
	start := time.Now()
	out, err := cmd.CombinedOutput()
	seconds := time.Since(start).Seconds()
	if err != nil {
		return result{}, fmt.Errorf("%s: %w\n%s", command, err, out)
	}
	var kibibytes int
	text, err := os.ReadFile(filepath.Join(dir, "memory"))
	if err == nil {
		_, err = fmt.Sscan(string(text), &kibibytes)
	}
	return result{seconds, kibibytes * 1024 / 1e6}, err
}
