package client

import "syscall"

// ownGroup keeps the terminal's signals from a command, and ends it if gomr is killed.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
