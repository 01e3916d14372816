package remote

import "syscall"

// endWithParent has the kernel end ssh if parbake is killed.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
