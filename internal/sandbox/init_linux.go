package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	initName = "linde-init"
	hostname = "linde"

	// PID 1's sockets to the supervisor.
	requestWire wire = 3
	eventWire   wire = 4

	// grace is how long processes have between SIGTERM and SIGKILL at the time limit.
	grace = 2 * time.Second
)

// PID 1 starts here rather than in main, so that it does not wait for the
// initialization of packages that it never uses.
func init() {
	if len(os.Args) == 1 && os.Args[0] == initName && os.Getpid() == 1 {
		runInit()
		unix.Exit(0)
	}
}

// runInit is the whole life of PID 1. Its main thread gives up its privileges
// and starts the command; the others keep them, to serve the supervisor.
func runInit() {
	runtime.LockOSThread()
	// From inside, PID 1 gets only the signals that it handles, and Go's handlers would end it.
	for _, signal := range []unix.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT} {
		setAction(signal, sigaction{handler: byDefault})
	}
	// Neither of these needs the plan, which the supervisor may still be making.
	early := errors.Join(unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC), unix.Sethostname([]byte(hostname)), raiseLoopback())
	_, m, err := requestWire.receive()
	if err != nil {
		return
	}
	p := decodePlan(m)
	if early != nil {
		requestWire.reply(fmt.Errorf("cannot use a user namespace: %w", early))
		return
	}
	t, err := enterRoot(p)
	if err != nil {
		requestWire.reply(err)
		return
	}
	handles, err := confine(p)
	requestWire.reply(err, handles...)
	if err != nil {
		return
	}
	serve(t, 0) // until the supervisor is ready for the command
	pid, err := startCommand(p)
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		_ = eventWire.send(newMessage(opNotRun).addInt(int(errno)))
		return
	}
	go serve(t, pid)
	reap(pid, p.time)
}

// confine filters this thread's system calls. It returns the seccomp listener,
// then the terminal's master side if there is one.
func confine(p *plan) ([]int, error) {
	handles := []int{-1}
	if p.onTTY != [3]bool{} {
		master, err := openTerminal(p)
		if err != nil {
			return nil, fmt.Errorf("cannot open a terminal: %w", err)
		}
		handles = append(handles, master)
	}
	if err := unix.Chdir(p.dir); err != nil {
		return nil, fmt.Errorf("cannot enter %s: %w", p.dir, err)
	}
	// Not dumpable, so that nothing inside can read this process or use its descriptors.
	if err := errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), forbidPrivileges()); err != nil {
		return nil, fmt.Errorf("cannot drop privileges: %w", err)
	}
	var err error
	handles[0], err = newFilter(p).install()
	return handles, err
}

// openTerminal makes the session's terminal, and puts it in place of the operator's.
func openTerminal(p *plan) (master int, err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	if master, err = unix.Open("/dev/pts/ptmx", flags, 0); err != nil {
		return -1, err
	}
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return -1, err
	}
	slave, err := unix.Open("/dev/pts/0", flags, 0)
	if err != nil {
		return -1, err
	}
	for i, on := range p.onTTY {
		if on {
			closeAll(p.stdio[i])
			p.stdio[i] = slave
		}
	}
	return master, unix.IoctlSetInt(slave, unix.TIOCSCTTY, 0)
}

// startCommand starts the command as execvp would, in a process group of its own.
func startCommand(p *plan) (int, error) {
	attr := &syscall.ProcAttr{Env: p.env, Sys: &syscall.SysProcAttr{Setpgid: true}}
	for i, fd := range p.stdio {
		attr.Files = append(attr.Files, uintptr(fd))
		if p.onTTY[i] {
			attr.Sys.Foreground, attr.Sys.Ctty = true, fd
		} else {
			defer unix.Close(fd)
		}
	}
	var noCapabilities [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &noCapabilities[0]); err != nil {
		return 0, err
	}
	path := lookPath(p.argv[0], p.env)
	if path == "" {
		return 0, unix.ENOENT
	}
	pid, err := syscall.ForkExec(path, p.argv, attr)
	if errors.Is(err, unix.ENOEXEC) {
		return syscall.ForkExec("/bin/sh", append([]string{"sh", path}, p.argv[1:]...), attr)
	}
	return pid, err
}

func lookPath(name string, env []string) string {
	if strings.Contains(name, "/") {
		return name
	}
	for _, variable := range env {
		if list, ok := strings.CutPrefix(variable, "PATH="); ok {
			for _, dir := range filepath.SplitList(list) {
				var st unix.Stat_t
				if path := filepath.Join(dir, name); unix.Stat(path, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG && st.Mode&0o111 != 0 {
					return path
				}
			}
		}
	}
	return ""
}

// serve answers the supervisor. When that is gone, however it ended, so is the sandbox.
func serve(t *tree, pid int) {
	for {
		o, m, err := requestWire.receive()
		if err != nil {
			unix.Exit(0)
		}
		switch o {
		case opStart:
			return
		case opSignal:
			requestWire.reply(unix.Kill(-pid, unix.Signal(m.int())))
		case opFreeze:
			requestWire.reply(unix.Kill(-1, unix.Signal(m.int())))
		case opMount:
			requestWire.reply(t.place(m.mount(), -1))
		case opSocket:
			fd, err := unix.Socket(m.int(), m.int()|unix.SOCK_CLOEXEC, 0)
			requestWire.reply(err, fd)
		}
	}
}

// reap waits for the command, then ends whatever it left behind. The time
// limit is kept here, because the supervisor can be suspended and PID 1 cannot.
func reap(command int, limit time.Duration) {
	var timedOut atomic.Bool
	if limit > 0 {
		time.AfterFunc(limit, func() {
			timedOut.Store(true)
			_ = unix.Kill(-1, unix.SIGTERM)
			time.Sleep(grace)
			_ = unix.Kill(-1, unix.SIGKILL)
		})
	}
	result := 0
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WUNTRACED|unix.WALL, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			_ = eventWire.send(newMessage(opExited).addInt(result).addBool(timedOut.Load()))
			return
		case pid != command:
		case status.Stopped():
			_ = eventWire.send(newMessage(opStopped))
		default:
			if result = status.ExitStatus(); status.Signaled() {
				result = 128 + int(status.Signal())
			}
			_ = unix.Kill(-1, unix.SIGKILL)
		}
	}
}
