package system

import (
	_ "embed"

	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

//go:embed ostree.sh
var ostreeScript string

// signedImages has a tag for each release, and a signature for each tag.
// Sources: fedora-coreos-docs, update-streams.adoc; fedora-coreos-pipeline, config.yaml; coreos-assembler, cmd-sign.
const signedImages = "ostree-image-signed:docker://quay.io/fedora/fedora-coreos:"

// ostreeSteps make one deployment of both differences, so that one rollback undoes both. The last step holds it.
func ostreeSteps(wanted Wanted, found *Found, version string) (steps []Step) {
	var flags []string
	change := argumentChangeOf(wanted, found)
	if change.applyTo(found.commandLine) != found.commandLine {
		steps = append(steps, change.stepFor(found.commandLine))
		flags = kargsFlags(change, found.commandLine)
	}
	var image string
	if version != "" {
		steps = append(steps, releaseStep(found, version))
		image = signedImages + version
	}
	if len(steps) == 0 {
		return nil
	}
	last := &steps[len(steps)-1]
	last.Prepare = []remote.Command{remote.Script(ostreeScript, "prepare", updaterScratch, image)}
	last.Actions = []transaction.Action{{
		Name: "make a deployment with rpm-ostree",
		Do:   remote.Script(ostreeScript, append([]string{"deploy", updaterScratch, image}, flags...)...),
		Undo: remote.Script(ostreeScript, "undo", updaterScratch),
		// It asks the registry once more, with the proxy and the authorities that worked for the download.
		First:         true,
		NeedsServices: true,
	}}
	return steps
}

// kargsFlags rely on the order of kernel_arg_apply_patching, in rpm-ostree's rpmostreed-transaction-types.cxx:
// --delete comes before --append-if-missing, and --delete-if-present only after it.
func kargsFlags(change argumentChange, commandLine string) (flags []string) {
	for _, argument := range change.drop {
		if has(commandLine, argument) {
			flags = append(flags, "--delete="+argument)
		}
	}
	for _, argument := range change.add {
		flags = append(flags, "--append-if-missing="+argument)
	}
	return flags
}
