package rotation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// patience starts anew with each bit of progress, since a large cluster takes long to replace a pod on every node.
const patience = 5 * time.Minute

// await asks until nothing is lacking. A kubectl that fails is asked again: its API server has just been restarted.
func await(ctx context.Context, ask func() (lacking string, err error)) error {
	seen := map[string]bool{}
	deadline := time.Now().Add(patience)
	for {
		lacking, err := ask()
		_, refused := errors.AsType[*remote.ExitError](err)
		switch {
		case refused:
			lacking = err.Error()
		case err != nil || lacking == "":
			return err
		case !seen[lacking]:
			seen[lacking] = true
			deadline = time.Now().Add(patience)
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %.0f minutes with no progress, %s", patience.Minutes(), lacking)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}
