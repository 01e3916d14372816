// Command apply times parbake apply on ten stand-in machines, beside ansible-playbook on the same machines.
// It then measures the memory of parbake status for fleets of several sizes.
package main

import (
	"flag"
	"log"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/parbake/parbake/e2e/internal/measure"
)

var (
	runs   = flag.Int("runs", 3, "how often each tool makes the change and then has nothing to do; 0 for never")
	fleets = flag.String("fleets", "50,500,5000", "the numbers of workers for the memory of status")
)

func main() {
	flag.Parse()
	var sizes []int
	for text := range strings.FieldsFuncSeq(*fleets, func(r rune) bool { return r == ',' }) {
		size, err := strconv.Atoi(text)
		if err != nil || size < 1 || size > largestFleet {
			log.Fatalf("-fleets has %q; give numbers from 1 to %d, with commas between them", text, largestFleet)
		}
		sizes = append(sizes, size)
	}

	measure.Main(func(dir string, goals *measure.Goals) error {
		program := filepath.Join(dir, "parbake")
		if *runs > 0 {
			if err := measure.InLab(func(tb testing.TB) { race(tb, program, goals) }); err != nil {
				return err
			}
		}
		if len(sizes) == 0 {
			return nil
		}
		return measure.InLab(func(tb testing.TB) { weighStatus(tb, program, sizes, goals) })
	})
}
