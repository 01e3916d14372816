//go:build !linux

package remote

import "syscall"

// endWithParent has nothing to ask of this kernel. If parbake is killed, the node sees its input end, and ends ssh.
func endWithParent() *syscall.SysProcAttr { return nil }
