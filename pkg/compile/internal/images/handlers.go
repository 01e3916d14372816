package images

import (
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// Handle gets the images of a changed list, before the pods that need them restart.
func Handle(h *plan.Handlers) {
	for _, r := range []runtime{containerd, docker} {
		h.Restart(r.unit).On(r.list).At(plan.Images)
	}
}
