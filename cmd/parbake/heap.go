package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// collectLessOften lets the heap grow by 48 MB between two garbage collections. Compiling a
// fleet keeps little and throws much away, and by default a sixth of its time would go to collecting.
// A very large heap grows by half instead, so that the cost of collecting stays in proportion to the work.
func collectLessOften() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const headroom, smallestHeap = 48 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * headroom / max(live[0].Value.Uint64(), smallestHeap)
	debug.SetGCPercent(max(int(percent), 50))

	// The next collection finds this object unused, and so adjusts the percentage to what is live then.
	runtime.AddCleanup(new(*int), func(struct{}) { collectLessOften() }, struct{}{})
}
