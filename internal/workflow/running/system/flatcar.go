package system

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

//go:embed flatcar.sh
var flatcarScript string

func flatcarSteps(wanted Wanted, found *Found, version string) (steps []Step) {
	if step, differs := grubStep(wanted, found); differs {
		steps = append(steps, step)
	}
	if version != "" {
		steps = append(steps, flatcarUpdate(wanted, found, version))
	}
	return steps
}

func grubStep(wanted Wanted, found *Found) (step Step, differs bool) {
	// Ignition writes a snippet's file after the arguments, and so that file has the last word.
	if wanted.Record.Paths[grubConfig] != "" || wanted.Record.Paths["/usr/share"+grubConfig] != "" {
		return step, false
	}
	change := argumentChangeOf(wanted, found)
	before := grubArguments(found.grubConfig)
	if after := change.applyTo(before); after != before {
		step = change.stepFor(before)
		text := withGRUBArguments(found.grubConfig, after)
		edit := transaction.Edit{Path: grubConfig, Kind: transaction.File, Mode: 0o644, Contents: []byte(text)}
		if text == "" {
			edit = transaction.Edit{Path: grubConfig, Kind: transaction.Absent} // as in the image for bare metal
		}
		step.Edits = []transaction.Edit{edit}
		return step, true
	}

	// The file is right, but the kernel may be from before. GRUB changes quotes and variables on their way to it.
	running := argumentChange{add: slices.DeleteFunc(change.add, func(argument string) bool {
		return strings.ContainsAny(argument, `"'$\`)
	})}
	return running.stepFor(found.commandLine), running.applyTo(found.commandLine) != found.commandLine
}

func flatcarUpdate(wanted Wanted, found *Found, version string) Step {
	origin := "https://"
	if mirror := wanted.Cluster.Artifacts.Mirror; mirror != "" {
		origin = strings.TrimRight(mirror, "/") + "/"
	}
	// Source: flatcar/init, bin/flatcar-update.
	folder := "update.release.flatcar-linux.net/" + string(wanted.Node.Arch) + "-usr/" + version

	step := releaseStep(found, version)
	step.Prepare = []remote.Command{remote.Script(flatcarScript, "prepare", updaterScratch, origin, folder)}
	step.Actions = []transaction.Action{{
		Name: "install Flatcar " + version,
		Do:   remote.Script(flatcarScript, "update", updaterScratch, version),
		Undo: remote.Script(flatcarScript, "undo", updaterScratch, found.version),
		// update-engine does this 45 seconds after a boot. A reboot before that would start the old release.
		Keep: remote.Script("flatcar-setgoodroot"),
		// It edits update.conf, which the change may replace.
		First:         true,
		NeedsServices: true,
	}}
	return step
}
