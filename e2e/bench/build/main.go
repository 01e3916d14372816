// Command build times parbake build beside the butane command run over the same
// nodes one after another, and beside cp -r of the output, which is the floor.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

func main() {
	log.SetFlags(0)
	modes := flag.String("modes", "docker,cni", "the flannel modes to measure")
	sizes := flag.String("nodes", "50,500,5000", "the sizes of the fleets, each ten times the last")
	flag.Parse()
	if err := run(strings.Split(*modes, ","), strings.Split(*sizes, ",")); err != nil {
		log.Fatal(err)
	}
}

func run(modes, sizes []string) error {
	dir, err := os.MkdirTemp("", "parbake-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary, err := buildParbake(dir)
	if err != nil {
		return err
	}
	fmt.Printf("%d processors; parbake and cp are the median of %d runs, butane is one run over every node\n\n", runtime.NumCPU(), runs)
	fmt.Println("| Mode | Nodes | `parbake build` | `butane` loop | Ratio | `cp -r` | Growth | Peak memory | A worker's config | `parbake diff` |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, mode := range modes {
		var previous *result
		for _, size := range sizes {
			nodes, err := strconv.Atoi(size)
			if err != nil || nodes <= servers {
				return fmt.Errorf("-nodes: %q is not a number above %d", size, servers)
			}
			r, err := fleet{mode, nodes, binary, filepath.Join(dir, mode, size)}.measure()
			if err != nil {
				return err
			}
			growth := ""
			if previous != nil {
				growth = fmt.Sprintf("%.1f×", r.build.Seconds()/previous.build.Seconds())
			}
			fmt.Printf("| %s | %d | %.3f s | %.1f s | %.0f× | %.3f s | %s | %.0f MB | %d bytes | %.2f s |\n",
				mode, nodes, r.build.Seconds(), r.butane.Seconds(), r.butane.Seconds()/r.build.Seconds(), r.copy.Seconds(),
				growth, float64(r.peakBytes)/1e6, r.workerBytes, r.diff.Seconds())
			previous = r
		}
	}
	fmt.Println("\nTargets: at 5000 nodes a ratio of at least 25× and under 200 MB; growth of at most 12×; one size of config in every fleet.")
	return nil
}
