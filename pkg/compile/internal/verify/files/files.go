// Package files checks files, owners and accounts as Ignition will create them.
package files

import "github.com/parbake/parbake/pkg/compile/internal/verify/merged"

// Check reports the problems of a node's files and accounts.
func Check(c *merged.Config) {
	checkPayloads(c)
	checkPaths(c)
	checkOwners(c)
	checkUsers(c)
	checkGroups(c)
}
