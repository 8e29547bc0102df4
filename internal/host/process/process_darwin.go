package process

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// processStart returns "" if the process cannot be seen.
func processStart(pid int) (started string, zombie bool) {
	const zombieState = 5 // SZOMB in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", false
	}
	return strconv.FormatInt(info.Proc.P_starttime.Nano(), 10), info.Proc.P_stat == zombieState
}

// pidSpace names this boot, or is "" if it is unknown.
func pidSpace() string {
	boot, _ := unix.Sysctl("kern.bootsessionuuid")
	return boot
}

// parentOf returns 0 if the process cannot be seen.
func parentOf(pid int) int {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(info.Eproc.Ppid)
}
