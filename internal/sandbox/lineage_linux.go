package sandbox

import (
	"bytes"
	"os"
	"strconv"
)

// Ancestry returns when a process started, in clock ticks since boot, and its
// parent. It fails for one that has exited, even if nobody has waited for it yet.
func Ancestry(pid int) (start uint64, parent int, ok bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name before the last bracket is the process's own to choose.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	const state, ppid, starttime = 0, 1, 19 // see proc_pid_stat(5)
	if len(fields) <= starttime || string(fields[state]) == "Z" {
		return 0, 0, false
	}
	parent, _ = strconv.Atoi(string(fields[ppid]))
	start, err := strconv.ParseUint(string(fields[starttime]), 10, 64)
	return start, parent, err == nil
}
