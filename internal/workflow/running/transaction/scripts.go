package transaction

import (
	_ "embed"
	"strings"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// Each script only defines functions. state.sh is the one to read first.
var (
	//go:embed scripts/state.sh
	stateScript string
	//go:embed scripts/read.sh
	readScript string
	//go:embed scripts/steer.sh
	steerScript string
	//go:embed scripts/plan.sh
	planScript string
	//go:embed scripts/stage.sh
	stageScript string
	//go:embed scripts/edits.sh
	editsScript string
	//go:embed scripts/worker.sh
	workerScript string
	//go:embed scripts/revert.sh
	revertScript string
	//go:embed scripts/boot.sh
	bootScript string

	//go:embed scripts/parbake-apply-boot.service
	bootUnit string
)

// The programs. Each calls the function that its first argument names.
var (
	readProgram  = program(readScript)
	steerProgram = program(steerScript)
	stageProgram = program(steerScript, planScript, stageScript)
	// nodeProgram stays on the node while the transaction lasts.
	nodeProgram = program(editsScript, workerScript, revertScript, bootScript)
)

func program(scripts ...string) string {
	return stateScript + strings.Join(scripts, "") + `"$@"` + "\n"
}

func stageCommand(change *Change) (remote.Command, error) {
	if err := change.check(); err != nil {
		return remote.Command{}, err
	}
	command := remote.Script(stageProgram, "stage", nodeProgram, bootUnit)
	command.Input = change.encode()
	return command, nil
}
