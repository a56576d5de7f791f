package sandbox

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// answerShared answers the calls that only a Landlock sandbox reports. A call
// whose arguments are in memory is carried out here, from our own copy.
func (s *Sandbox) answerShared(c *Call) bool {
	switch number := uint32(c.number); {
	case number == unix.SYS_BIND:
		return s.host.passForUDP(c) || s.host.bindAbstract(c)
	case number == unix.SYS_CONNECT || number == unix.SYS_RECVMSG || number == unix.SYS_RECVFROM:
		return s.host.passForUDP(c)
	case number == unix.SYS_LISTEN || number == unix.SYS_EXECVE || number == unix.SYS_EXECVEAT:
		return false
	case number == unix.SYS_SOCKET && c.Argument(1)&socketTypeMask == unix.SOCK_DGRAM:
		s.giveResolver(c)
	case number == unix.SYS_SOCKET:
		s.host.lent.lend(c)
	case number == unix.SYS_PRLIMIT64 || slices.Contains(signalCalls, number):
		if errno := reachable(c, s.initPID); errno != 0 {
			c.Fail(errno)
		} else {
			c.Continue()
		}
	default:
		c.finish(s.host.changeMetadata(c))
	}
	return true
}

// finish answers with the result of a call that was carried out on the caller's behalf.
func (c *Call) finish(err error) bool {
	if err == nil {
		return c.Return()
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return c.Fail(errno)
	}
	return c.Fail(unix.EACCES)
}

// reachable checks that the process or group that a call names is the sandbox's own.
func reachable(c *Call, initPID int) syscall.Errno {
	target := c.Argument(0)
	switch {
	case target == 0 || target == c.PID:
		return 0
	case target > 0 && descends(target, initPID):
		return 0
	case target < 0 && slices.ContainsFunc(descendants(initPID), func(pid int) bool { group, _ := unix.Getpgid(pid); return group == -target }):
		return 0 // a group lies within one session, and no session is shared with the host
	case errors.Is(unix.Kill(target, 0), unix.ESRCH):
		return unix.ESRCH
	}
	return unix.EPERM
}

// changeMetadata carries out a chmod or a utimensat, if the task may write the file.
func (h *sharedHost) changeMetadata(c *Call) error {
	dir, path, value, flags := c.Argument(0), c.args[1], c.args[2], 0
	switch c.number {
	case unix.SYS_FCHMOD:
		path, value = 0, c.args[1]
	case unix.SYS_FCHMODAT:
	case unix.SYS_FCHMODAT2, unix.SYS_UTIMENSAT:
		flags = c.Argument(3)
	default: // chmod
		dir, path, value = unix.AT_FDCWD, c.args[0], c.args[1]
	}
	name := ""
	if path != 0 {
		var errno syscall.Errno
		if name, errno = (&memory{call: c}).string(path); errno != 0 {
			return errno
		}
	}
	follow := 0
	if flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		follow = unix.O_NOFOLLOW
	}
	fd, err := c.locate(dir, name, follow)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	handle := "/proc/self/fd/" + strconv.Itoa(fd)
	resolved, err := readlink(handle)
	if err != nil || !c.Waiting() || !h.canWrite(resolved) && !strings.HasPrefix(resolved, "/memfd:") {
		return unix.EPERM
	}
	if c.number != unix.SYS_UTIMENSAT {
		return unix.Chmod(handle, uint32(value))
	}
	var times []unix.Timespec
	if value != 0 {
		if times = make([]unix.Timespec, 2); !c.read(value, unsafe.Slice((*byte)(unsafe.Pointer(&times[0])), 2*unsafe.Sizeof(times[0]))) {
			return unix.EFAULT
		}
	}
	return unix.UtimesNanoAt(fd, "", times, unix.AT_EMPTY_PATH)
}
