package testkit

import (
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// RefuseCalls makes system calls fail with EPERM for every process that this
// test's goroutine starts from now on, as a container's profile does.
func RefuseCalls(t testing.TB, calls ...uint32) {
	runtime.LockOSThread() // for good: the thread ends with the goroutine
	program := append(refusing(calls...), allowCall)
	Must(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		t.Fatal(errno)
	}
}

var allowCall = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}

func failCall(errno unix.Errno) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}

// refusing begins a seccomp program, and leaves the call's number loaded.
func refusing(calls ...uint32) []unix.SockFilter {
	program := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for _, call := range calls {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 1}, failCall(unix.EPERM))
	}
	return program
}
