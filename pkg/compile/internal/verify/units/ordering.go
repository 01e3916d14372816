package units

import (
	"maps"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/part/rule"
	"github.com/parbake/parbake/pkg/compile/internal/verify/merged"
)

// A wait is one unit's After= on another, or that one's Before=.
type wait struct {
	unit string
	// file says so. It is empty for what no file of the config says.
	file string
}

// checkOrdering finds a cycle of After= and Before=, which systemd would break by dropping a unit at random.
func checkOrdering(c *merged.Config, units unitFiles) {
	waitsOf := waits(c, units)
	visited := make(map[string]bool, 2*len(waitsOf))
	var trail, files []string
	var visit func(name string)
	visit = func(name string) {
		if start := slices.Index(trail, name); start >= 0 {
			c.Report(rule.UnitOrderingCycle, c.At("contents", files[start:]...),
				"ordering cycle: %s -> %s, where each waits for the next; remove one After= or Before=",
				strings.Join(trail[start:], " -> "), name)
			return
		}
		if visited[name] {
			return
		}
		visited[name] = true
		for _, w := range waitsOf[name] {
			trail, files = append(trail, name), append(files, w.file)
			visit(w.unit)
			trail, files = trail[:len(trail)-1], files[:len(files)-1]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(waitsOf)) {
		visit(name)
	}
}

// waits returns what each unit waits for.
func waits(c *merged.Config, units unitFiles) map[string][]wait {
	waitsOf := map[string][]wait{"docker.service": {{unit: "containerd.service"}}}
	for _, name := range slices.Sorted(maps.Keys(units)) {
		for _, file := range units[name] {
			addWaits(waitsOf, name, file)
		}
	}
	// The wait for a lease is not ordered after flanneld, but cannot end without it.
	if c.Node.RunsFlannel() {
		source := "flanneld.service"
		if c.Node.RunsKubelet() {
			source = "kubelet.service"
		}
		waitsOf["flannel-wait.service"] = append(waitsOf["flannel-wait.service"], wait{unit: source})
	}
	return waitsOf
}

func addWaits(waitsOf map[string][]wait, name string, file unitFile) {
	for _, o := range file.options {
		switch o.Name {
		case "After":
			for other := range strings.FieldsSeq(o.Value) {
				waitsOf[name] = append(waitsOf[name], wait{other, file.path})
			}
		case "Before":
			for other := range strings.FieldsSeq(o.Value) {
				waitsOf[other] = append(waitsOf[other], wait{name, file.path})
			}
		}
	}
}
