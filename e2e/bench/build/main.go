// Command build times parbake build beside the butane command in a loop, beside Butane as a library, and beside
// cp -r of the output, which is the floor. It also times a fleet in which every node differs, and parbake diff.
package main

import (
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/e2e/internal/measure"
)

var (
	modes = flag.String("modes", "docker,cni", "the flannel modes to measure")
	sizes = flag.String("nodes", "50,500,5000", "the sizes of the fleets")
	alone = flag.Bool("alone", false, "measure parbake without Butane, which takes most of the time")
)

func main() {
	flag.Parse()
	measure.Main(run)
}

func run(dir string, goals *measure.Goals) error {
	fleets, err := chosenFleets(dir)
	if err != nil {
		return err
	}
	if !*alone {
		if err := buildPeers(dir); err != nil {
			return err
		}
	}
	var results []*result
	for _, f := range fleets {
		log.Printf("measuring %d nodes in %s mode", f.nodes, f.mode)
		r, err := f.measure()
		if err != nil {
			return err
		}
		results = append(results, r)
	}
	if !*alone {
		printPeers(results)
	}
	printOwn(results)
	judge(results, goals)
	return nil
}

// chosenFleets returns the fleets of each mode in turn, the smallest first.
func chosenFleets(dir string) ([]fleet, error) {
	var counts []int
	for size := range strings.SplitSeq(*sizes, ",") {
		count, err := strconv.Atoi(size)
		if err != nil || count <= servers {
			return nil, fmt.Errorf("-nodes: %q is not a number above %d", size, servers)
		}
		counts = append(counts, count)
	}
	slices.Sort(counts)
	counts = slices.Compact(counts)

	var fleets []fleet
	for mode := range strings.SplitSeq(*modes, ",") {
		if serverRole[mode] == "" {
			return nil, fmt.Errorf("-modes: %q is neither docker nor cni", mode)
		}
		for i, count := range counts {
			fleets = append(fleets, fleet{
				mode:  mode,
				nodes: count,
				// Butane takes minutes, and the same time for each node, so the sizes in between would add nothing.
				withPeers: !*alone && (i == 0 || i == len(counts)-1),
				programs:  dir,
				dir:       filepath.Join(dir, mode),
			})
		}
	}
	return fleets, nil
}
