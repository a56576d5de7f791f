package sandbox

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets into struct seccomp_data. An argument's low half comes first.
const (
	offsetCall = 0
	offsetArch = 4
	offsetArgs = 16
)

const (
	allow  = unix.SECCOMP_RET_ALLOW
	notify = unix.SECCOMP_RET_USER_NOTIF
	fail   = unix.SECCOMP_RET_ERRNO // plus the errno
)

// absentCalls reach past namespaces, or are large kernel surfaces that ordinary
// work can do without. ENOSYS makes programs use their fallback.
var absentCalls = []uint32{
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD,
	unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_SYSLOG,
}

// A filter is a seccomp program under construction.
type filter []unix.SockFilter

func (f filter) load(offset uint32) filter {
	return append(f, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
}

func (f filter) and(mask uint32) filter {
	return append(f, unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: mask})
}

func (f filter) give(result uint32) filter {
	return append(f, unix.SockFilter{Code: unix.BPF_RET, K: result})
}

// when runs then, which must give a result, if the loaded word passes the test.
func (f filter) when(test uint16, value uint32, then filter) filter {
	if len(then) > math.MaxUint8 {
		panic("seccomp: a branch is too long to jump over")
	}
	return append(append(f, unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jf: uint8(len(then))}), then...)
}

// on gives result if the loaded word is one of values.
func (f filter) on(result uint32, values ...uint32) filter {
	for _, value := range values {
		f = f.when(unix.BPF_JEQ, value, filter{}.give(result))
	}
	return f
}

func argument(n uint32) filter { return filter{}.load(offsetArgs + 8*n) }

func newFilter(p *plan) filter {
	const x32 = 0x40000000
	absent := fail | uint32(unix.ENOSYS)
	calls := filter{}.load(offsetArch)
	calls = append(calls, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: auditArch, Jt: 1}).give(unix.SECCOMP_RET_KILL_PROCESS).
		load(offsetCall).
		when(unix.BPF_JGE, x32, filter{}.give(absent)).
		on(notify, unix.SYS_EXECVE, unix.SYS_EXECVEAT).
		on(absent, absentCalls...)
	if p.landlock > 0 {
		return sharedCalls(calls, p.landlock).give(allow)
	}
	calls = calls.when(unix.BPF_JEQ, unix.SYS_IOCTL, ioctls().give(allow)).
		// Other families, such as vsock, are not held by a network namespace.
		when(unix.BPF_JEQ, unix.SYS_SOCKET, argument(0).
			on(allow, unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK).give(fail|uint32(unix.EAFNOSUPPORT)))
	if p.network {
		calls = calls.on(notify, unix.SYS_CONNECT, unix.SYS_LISTEN)
	}
	if slices.ContainsFunc(p.mounts, isOverlay) {
		calls = calls.on(notify, renameCalls...)
	}
	if p.who.uid == 0 {
		// Programs that see root, such as tar, give files away and stop if they
		// cannot. There is only one user here, so chown succeeds and does nothing.
		calls = calls.on(fail, chownCalls...)
	}
	return calls.give(allow)
}

// ioctls refuses to type into a terminal on its owner's behalf.
func ioctls() filter { return argument(1).on(fail|uint32(unix.EPERM), unix.TIOCSTI, unix.TIOCLINUX) }

// install applies the filter to this thread and returns the descriptor on which its notifications arrive.
func (f filter) install() (int, error) {
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, fmt.Errorf("cannot install the seccomp filter: %w", errno)
	}
	return int(fd), nil
}

// forbidPrivileges leaves this thread, and all that it starts, no way to gain a capability.
func forbidPrivileges() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EPERM) {
			break // past the last one, or an ordinary user, who has none to pass on
		} else if err != nil {
			return err
		}
	}
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}
