// Package handler describes how a changed path takes hold on a running node.
package handler

// A Handler is what a node does about changed paths, as a handler of Ansible does.
// Its scripts are bash. Each converges on the files that it finds, so the same handler serves to take a change back.
type Handler struct {
	// Name says what it does, for a plan: "restart the kubelet".
	Name string
	// Reset drops what the node has made from the changed paths, so that it is made again. It runs before a reboot
	// too, and early in a boot, so it needs no service and no free space.
	Reset string
	// Run brings the running system into line, unless the node reboots instead. It returns once what it started works.
	Run string
}
