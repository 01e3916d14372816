// Package firstrelease recognises a node that was booted before configs had a record.
// It is frozen: it describes what that release wrote, so it does not follow the compiler.
package firstrelease

import (
	"context"
	"errors"

	"github.com/parbake/parbake/internal/part/record"
	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// ErrForeign is a machine that has neither a record nor the files of the first release.
var ErrForeign = errors.New("parbake did not boot this machine")

// Record makes up the record of a node that has none, and writes nothing. It has no digest.
// The first change to such a node takes a reboot.
func Record(ctx context.Context, node remote.Shell) (*record.Record, error) { panic("unwritten") }
