// Command bake compares parbake bake with cp --sparse=always on disks with the vendors'
// layouts, and with xz on a compressed one.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/parbake/parbake/e2e/internal/measure"
	"github.com/parbake/parbake/e2e/internal/stock"
)

const (
	runs        = 5
	memoryLimit = 100 * measure.MB
)

const cluster = `version: 1
name: bench
os: %s
nodes:
  - {name: cp1, roles: [control-plane], ip: 192.0.2.11}
  - {name: w1}
  - {name: w2}
  - {name: w3}
  - {name: w4}
`

// A disk holds 1 GiB of data. Flatcar's OEM partition has a cloud agent's 40 MiB.
type disk struct {
	title, os string
	image     stock.Image
}

var disks = []disk{
	{
		title: "Flatcar, raw",
		os:    "flatcar",
		image: stock.Image{Layout: stock.FlatcarDisk, Edit: `
			head -c 984M /dev/urandom >root/data
			head -c 37M /dev/urandom >oem/sysext/agent.raw`},
	},
	{
		title: "Fedora CoreOS, raw",
		os:    "fcos",
		image: stock.Image{Layout: stock.FCOSDisk, Edit: `
			head -c 900M /dev/urandom >root/data
			head -c 124M /dev/urandom >boot/initramfs`},
	},
}

func main() {
	measure.Main(run)
}

func run(dir string, goals *measure.Goals) error {
	b := bench{dir: dir, goals: goals}
	caption := fmt.Sprintf("The raw disks are the median of %d runs, and the xz rows are one run.", runs)
	measure.Table(caption, "Image", "`parbake bake`", "Memory", "Peer", "Time", "Ratio")
	for _, d := range disks {
		if err := b.raw(d); err != nil {
			return err
		}
	}
	return b.compressed()
}

type bench struct {
	dir   string
	goals *measure.Goals
}

func (b bench) raw(d disk) error {
	if err := d.image.Make(filepath.Join(b.dir, d.os)); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(b.dir, d.os+".yaml"), fmt.Appendf(nil, cluster, d.os), 0o644); err != nil {
		return err
	}
	var bake, cp measure.Runs
	for range runs {
		if err := b.add(&cp, "cp --sparse=always "+d.os+" out"); err != nil {
			return err
		}
		if err := b.add(&bake, "./parbake bake "+d.os+".yaml w1 --image "+d.os+" -o out"); err != nil {
			return err
		}
	}
	b.row(d.title, bake, "`cp --sparse=always`", cp)
	limit := cp.Median()*12/10 + time.Second
	b.goals.Add(d.title+": at most 1.2× `cp` and a second", measure.Seconds(bake.Median()), bake.Median() <= limit)
	return nil
}

// compressed bakes a disk of real programs, which compress as an OS does.
// It has the dictionary of xz -9, which decides how much memory unpacking takes.
func (b bench) compressed() error {
	programs := stock.Image{Layout: stock.FCOSDisk, Edit: `for i in 1 2 3 4; do cp ../parbake root/$i; done`}
	if err := programs.Make(filepath.Join(b.dir, "packed")); err != nil {
		return err
	}
	_, err := measure.Time(b.dir, "xz", "-T2", "--block-size=192MiB", "--lzma2=preset=0,dict=64MiB", "packed")
	if err != nil {
		return err
	}
	var xz, one, four measure.Runs
	if err := b.add(&xz, "xz -dkT1 packed.xz"); err != nil {
		return err
	}
	if err := b.add(&one, "./parbake bake fcos.yaml w1 --image packed.xz -o out"); err != nil {
		return err
	}
	if err := b.add(&four, "./parbake bake fcos.yaml w1 w2 w3 w4 --image packed.xz -o out"); err != nil {
		return err
	}
	b.row("Fedora CoreOS, xz", one, "`xz -d`", xz)
	b.row("Fedora CoreOS, xz, four nodes", four, "One node", one)
	return nil
}

// add runs a command once more, and removes its output.
func (b bench) add(to *measure.Runs, command string) error {
	defer os.RemoveAll(filepath.Join(b.dir, "out"))
	return to.Add(b.dir, strings.Fields(command)...)
}

func (b bench) row(title string, bake measure.Runs, peerName string, peer measure.Runs) {
	memory := measure.Megabytes(bake.PeakBytes)
	measure.Row(
		title,
		measure.Seconds(bake.Median()),
		memory,
		peerName,
		measure.Seconds(peer.Median()),
		measure.RatioOf(bake.Median(), peer.Median()).String(),
	)
	b.goals.Add(title+": under "+measure.Megabytes(memoryLimit), memory, bake.PeakBytes < memoryLimit)
}
