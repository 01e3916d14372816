package system

import (
	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/osrelease"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
	"github.com/parbake/parbake/pkg/cluster"
)

// updaterScratch is where an updater's commands keep what they hand to one another.
const updaterScratch = transaction.Scratch + "/os"

// bootSteps compares what the boot loader starts: the kernel's arguments, and the release.
func bootSteps(wanted Wanted, found *Found) []Step {
	var version string
	if target := osrelease.TargetOf(wanted.Cluster, wanted.Node); target.Replaces(found.version) {
		version = target.Version
	}
	switch {
	case found.FromMemory:
		return liveSteps(wanted, found, version)
	case wanted.Node.OS == cluster.FedoraCoreOS:
		return ostreeSteps(wanted, found, version)
	}
	return flatcarSteps(wanted, found, version)
}

func releaseStep(found *Found, version string) Step {
	return Step{Name: "osRelease", How: changed, Detail: instead(found.version, version), Effect: record.Reboot}
}

// liveSteps take a new image, since a system that runs from memory has both from whatever boots it.
// The arguments of snippets never reach such a system.
func liveSteps(wanted Wanted, found *Found, version string) (steps []Step) {
	change := argumentChange{add: wanted.Node.Host.KernelArguments}
	if change.applyTo(found.commandLine) != found.commandLine {
		steps = append(steps, change.stepFor(found.commandLine))
	}
	if version != "" {
		steps = append(steps, releaseStep(found, version))
	}
	for i := range steps {
		steps[i].Effect = record.Reimage
		steps[i].Detail += " (it runs from memory)"
	}
	return steps
}
