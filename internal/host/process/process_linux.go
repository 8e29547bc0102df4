package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// statField returns one of the fields of proc_pid_stat(5) that follow the command's name, or "".
func statField(pid, index int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) <= index {
		return ""
	}
	return fields[index]
}

const stateField, parentField, startField = 0, 1, 19

// processStart returns "" if the process cannot be seen.
func processStart(pid int) (started string, zombie bool) {
	return statField(pid, startField), statField(pid, stateField) == "Z"
}

// parentOf returns 0 if the process cannot be seen.
func parentOf(pid int) int {
	parent, _ := strconv.Atoi(statField(pid, parentField))
	return parent
}

// pidSpace names this boot and pid namespace, or is "" if they are unknown.
func pidSpace() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	if len(boot) == 0 || namespace == "" {
		return ""
	}
	return string(boot) + namespace
}
