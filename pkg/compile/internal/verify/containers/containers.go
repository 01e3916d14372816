// Package containers checks the settings of containerd and Docker.
package containers

import "github.com/parbake/parbake/pkg/compile/internal/verify/merged"

// Check reports the problems of a node's container runtime.
func Check(c *merged.Config) {
	if c.Node.RunsDocker() {
		checkDockerUnit(c)
		checkDaemonConfig(c)
	}
}
