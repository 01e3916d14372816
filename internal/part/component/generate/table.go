package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
)

// rows holds what one release says of each name, as words.
type rows map[string]string

type table struct {
	name, columns string
	read          func(*source) rows
}

// text has one line for each name and run of minors that agree on it. A run that reaches the newest minor
// has no end, so that a new minor changes only the lines of what it changed.
func (t table) text(sources []*source) string {
	var ofRelease []rows
	names := rows{}
	for _, s := range sources {
		found := t.read(s)
		if len(found) == 0 {
			log.Fatalf("%s: found nothing in %s", t.name, s.release)
		}
		ofRelease = append(ofRelease, found)
		maps.Copy(names, found)
	}

	var out strings.Builder
	out.WriteString(strings.TrimSuffix("# Name, minors, "+t.columns, ", ") + ".\n")
	for _, name := range slices.Sorted(maps.Keys(names)) {
		for first := 0; first < len(sources); {
			facts, known := ofRelease[first][name]
			next := first + 1
			for next < len(sources) && known && ofRelease[next].says(name, facts) {
				next++
			}
			minors := sources[first].release.Series() + "-"
			if next < len(sources) {
				minors += sources[next-1].release.Series()
			}
			if known {
				out.WriteString(strings.TrimSpace(fmt.Sprintf("%-47s %-9s %s", name, minors, facts)) + "\n")
			}
			first = next
		}
	}
	return out.String()
}

func (r rows) says(name, facts string) bool {
	own, known := r[name]
	return known && own == facts
}
