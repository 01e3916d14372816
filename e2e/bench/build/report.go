package main

import (
	"fmt"
	"runtime"
	"strconv"

	"github.com/parbake/parbake/e2e/internal/measure"
)

// goalNodes is the size of fleet for which the goals of speed and memory are set.
const goalNodes = 5000

func (r *result) loopRatio() measure.Ratio {
	return measure.RatioOf(r.loop, r.plain.Median())
}

func (r *result) libraryRatio() measure.Ratio {
	return measure.RatioOf(r.library, r.plain.Median())
}

func (r *result) variedRatio() measure.Ratio {
	return measure.RatioOf(r.varied.Median(), r.plain.Median())
}

func printPeers(results []*result) {
	caption := fmt.Sprintf("On %d cores. parbake and `cp` are the median of %d runs, and Butane is one run.",
		runtime.NumCPU(), runs)
	measure.Table(caption,
		"Mode", "Nodes", "`parbake build`", "`butane` loop", "Ratio", "Butane as a library", "Ratio", "`cp -r`")
	for _, r := range results {
		if !r.withPeers {
			continue
		}
		measure.Row(
			r.mode,
			strconv.Itoa(r.nodes),
			measure.Seconds(r.plain.Median()),
			measure.Seconds(r.loop),
			r.loopRatio().String(),
			measure.Seconds(r.library),
			r.libraryRatio().String(),
			measure.Seconds(r.copy.Median()),
		)
	}
}

func printOwn(results []*result) {
	caption := fmt.Sprintf("Builds are the median of %d runs. `diff` is one run, of one changed sysctl.", runs)
	measure.Table(caption,
		"Mode", "Nodes", "Plain fleet", "Memory", "Every node differs", "Memory", "Ratio",
		"`parbake diff`", "Ratio to a build", "A worker's config")
	for _, r := range results {
		measure.Row(
			r.mode,
			strconv.Itoa(r.nodes),
			measure.Seconds(r.plain.Median()),
			measure.Megabytes(r.plain.PeakBytes),
			measure.Seconds(r.varied.Median()),
			measure.Megabytes(r.varied.PeakBytes),
			r.variedRatio().String(),
			measure.Seconds(r.diff),
			measure.RatioOf(r.diff, r.plain.Median()).String(),
			fmt.Sprintf("%d bytes", r.workerBytes),
		)
	}
}

func judge(results []*result, goals *measure.Goals) {
	for i, r := range results {
		if i > 0 && results[i-1].mode == r.mode {
			r.judgeGrowth(results[i-1], goals)
		}
		if r.nodes == goalNodes {
			r.judgeCost(goals)
		}
	}
}

func (r *result) judgeGrowth(smaller *result, goals *measure.Goals) {
	prefix := fmt.Sprintf("%s, from %d to %d nodes: ", r.mode, smaller.nodes, r.nodes)
	added := r.workerBytes - smaller.workerBytes
	goals.Add(prefix+"a worker's config keeps its size", fmt.Sprintf("%+d bytes", added), added == 0)
	if r.nodes == 10*smaller.nodes {
		growth := measure.RatioOf(r.plain.Median(), smaller.plain.Median())
		goals.Add(prefix+"the build takes at most 12× as long", growth.String(), growth <= 12)
	}
}

func (r *result) judgeCost(goals *measure.Goals) {
	prefix := fmt.Sprintf("%s, %d nodes: ", r.mode, r.nodes)
	if r.withPeers {
		goals.Add(prefix+"100× as fast as the `butane` loop", r.loopRatio().String(), r.loopRatio() >= 100)
		goals.Add(prefix+"10× as fast as Butane as a library", r.libraryRatio().String(), r.libraryRatio() >= 10)
	}
	goals.Add(prefix+"under 4× the time when every node differs", r.variedRatio().String(), r.variedRatio() < 4)
	peak := max(r.plain.PeakBytes, r.varied.PeakBytes)
	goals.Add(prefix+"under 200 MB for both fleets", measure.Megabytes(peak), peak < 200*measure.MB)
}
