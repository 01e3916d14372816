// Command import times parbake import kubespray beside ansible-inventory --list,
// which only reads the same inventory.
package main

import (
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/parbake/parbake/e2e/internal/measure"
)

const (
	runs      = 9
	goalHosts = 5000
)

var hosts = flag.Int("hosts", goalHosts, "the size of the larger inventory; the smaller has a tenth")

func main() {
	flag.Parse()
	measure.Main(run)
}

func run(dir string, goals *measure.Goals) error {
	caption := fmt.Sprintf("On %d cores. parbake is the median of %d runs, and Ansible is one run.",
		runtime.NumCPU(), runs)
	measure.Table(caption, "Inventory", "Hosts", "`parbake import kubespray`", "`ansible-inventory --list`", "Ratio")
	for _, f := range formats {
		smaller, _, err := compare(dir, f, *hosts/10)
		if err != nil {
			return err
		}
		larger, ratio, err := compare(dir, f, *hosts)
		if err != nil {
			return err
		}
		growth := measure.RatioOf(larger, smaller)
		goals.Add(f.title+": ten times the hosts take at most 12× as long", growth.String(), growth <= 12)
		if *hosts == goalHosts {
			goals.Add(fmt.Sprintf("%s, %d hosts: 10× as fast as Ansible", f.title, *hosts), ratio.String(), ratio >= 10)
		}
	}
	return nil
}

// compare prints the row of one inventory, and returns parbake's time and how many times as long Ansible took.
func compare(dir string, f format, hosts int) (time.Duration, measure.Ratio, error) {
	path, err := f.writeInventory(filepath.Join(dir, f.title+strconv.Itoa(hosts)), hosts)
	if err != nil {
		return 0, 0, err
	}
	var ours measure.Runs
	for range runs {
		if err := ours.Add(dir, "./parbake", "import", "kubespray", path, "--strict", "-o", path+".out"); err != nil {
			return 0, 0, err
		}
	}
	theirs, err := measure.Time(dir, "env", "ANSIBLE_INVENTORY_UNPARSED_FAILED=1", "LC_ALL=C.UTF-8",
		"ansible-inventory", "-i", path, "--list")
	if err != nil {
		return 0, 0, err
	}
	ratio := measure.RatioOf(theirs, ours.Median())
	measure.Row(f.title, strconv.Itoa(hosts), measure.Seconds(ours.Median()), measure.Seconds(theirs), ratio.String())
	return ours.Median(), ratio, nil
}
