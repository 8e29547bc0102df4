//go:build !linux

package client

import "syscall"

// ownGroup keeps the terminal's signals from a command.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
