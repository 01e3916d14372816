package compile

import "github.com/parbake/parbake/internal/part/handler"

// A Handler is what a running node does about changed paths.
type Handler = handler.Handler

// Handlers returns what a running node must do, in order, once these paths have been written or removed.
// The paths may be those of an earlier config. A unit that is only enabled or disabled counts by its path.
func (c *Config) Handlers(changed []string) []Handler { panic("unwritten") }
