package sandbox

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxLent bounds the sockets that are made but not yet connected or listening.
const maxLent = 4096

// lentSockets stand in for pidfd_getfd, which Docker's default profile refuses.
// The supervisor makes each stream socket, and keeps a copy until it is in use.
type lentSockets struct {
	sync.Mutex
	copies []lentSocket
}

type lentSocket struct {
	name    string // as /proc shows it: "socket:[inode]"
	fd      int
	process int
}

func canTakeDescriptors() bool {
	_, err := unix.PidfdGetfd(-1, 0, 0)
	return errors.Is(err, unix.EBADF)
}

// give answers a call for a socket with fd. The caller's flags are in its second argument.
func (c *Call) give(fd int) {
	_ = unix.SetNonblock(fd, c.Argument(1)&unix.SOCK_NONBLOCK != 0)
	install := struct { // struct seccomp_notif_addfd
		id                         uint64
		flags, from, to, fileFlags uint32
	}{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, from: uint32(fd), fileFlags: uint32(c.Argument(1) & unix.SOCK_CLOEXEC)}
	if err := c.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&install)); err != nil {
		c.finish(err)
	}
}

func (l *lentSockets) lend(c *Call) {
	l.Lock()
	defer l.Unlock()
	// A copy of a socket that was bound and closed would keep its port.
	held := map[int][]string{}
	l.drop(func(s lentSocket) bool {
		if held[s.process] == nil {
			held[s.process] = openFiles(s.process)
		}
		return !slices.Contains(held[s.process], s.name)
	})
	if len(l.copies) == maxLent {
		c.Fail(unix.EMFILE)
		return
	}
	fd, err := unix.Socket(c.Argument(0), c.Argument(1)|unix.SOCK_CLOEXEC, c.Argument(2))
	if err != nil {
		c.finish(err)
		return
	}
	name, _ := readlink("/proc/self/fd/" + strconv.Itoa(fd))
	l.copies = append(l.copies, lentSocket{name: name, fd: fd, process: c.Process()})
	c.give(fd)
}

func openFiles(process int) (names []string) {
	dir := "/proc/" + strconv.Itoa(process) + "/fd/"
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name, _ := readlink(dir + entry.Name())
		names = append(names, name)
	}
	return names
}

func (l *lentSockets) drop(done func(lentSocket) bool) {
	l.copies = slices.DeleteFunc(l.copies, func(s lentSocket) bool {
		if !done(s) {
			return false
		}
		closeAll(s.fd)
		return true
	})
}

// release lets go of the socket that a call has put to use, so that closing it inside closes it.
func (l *lentSockets) release(c *Call) {
	name, _ := readlink(c.proc("fd/" + strconv.Itoa(c.Argument(0))))
	l.Lock()
	defer l.Unlock()
	l.drop(func(s lentSocket) bool { return s.name == name })
}

// descriptor returns a copy of a lent socket, or opens any other file anew.
func (l *lentSockets) descriptor(c *Call, fd int) (int, error) {
	path := c.proc("fd/" + strconv.Itoa(fd))
	name, err := readlink(path)
	switch {
	case err != nil || !c.Waiting():
		return -1, unix.EBADF
	case !strings.HasPrefix(name, "socket:"):
		// The supervisor writes only to stderr, and only where the caller could.
		var link unix.Stat_t
		if fd == unix.Stderr && unix.Lstat(path, &link) == nil && link.Mode&unix.S_IWUSR != 0 && (strings.HasPrefix(name, "pipe:") || strings.HasPrefix(name, "/dev/pts/")) {
			return reopen(path, name, unix.O_WRONLY)
		} else if fd == unix.Stdin && strings.HasPrefix(name, "pipe:") {
			return reopen(path, name, unix.O_RDONLY)
		}
		return unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	}
	l.Lock()
	defer l.Unlock()
	if i := slices.IndexFunc(l.copies, func(s lentSocket) bool { return s.name == name }); i >= 0 {
		return unix.FcntlInt(uintptr(l.copies[i].fd), unix.F_DUPFD_CLOEXEC, 0)
	}
	return -1, unix.EISCONN
}

// reopen opens what path leads to, if that is still the file of that name.
func reopen(path, name string, mode int) (int, error) {
	pinned, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(pinned)
	handle := "/proc/self/fd/" + strconv.Itoa(pinned)
	if now, _ := readlink(handle); now != name {
		return -1, unix.EBADF
	}
	return unix.Open(handle, mode|unix.O_CLOEXEC|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
}
