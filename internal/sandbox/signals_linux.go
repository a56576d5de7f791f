package sandbox

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// catchSignals holds signals from now on; forwardSignals passes them on once the command runs.
func (s *Sandbox) catchSignals() {
	s.signals = make(chan os.Signal, 16)
	for _, sig := range []os.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2,
		unix.SIGTSTP, unix.SIGCONT, unix.SIGWINCH,
	} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(s.signals, sig)
		}
	}
}

func (s *Sandbox) forwardSignals() {
	for sig := range s.signals {
		switch {
		case sig != unix.SIGWINCH && sig != unix.SIGCONT:
			s.Signal(sig.(syscall.Signal))
		case s.terminal != nil:
			s.terminal.resume()
		}
	}
}

// suspend mirrors a stopped command: the whole sandbox stops, and so does this
// process, so that the operator's shell takes the terminal back.
func (s *Sandbox) suspend() {
	if !s.spec.Foreground {
		return
	}
	_, _ = s.ask(newMessage(opFreeze).addInt(int(unix.SIGSTOP)))
	wasRaw := s.terminal != nil && s.terminal.pause()
	stopSelf(wasRaw)
	if s.terminal != nil {
		s.terminal.resume()
	}
	_, _ = s.ask(newMessage(opFreeze).addInt(int(unix.SIGCONT)))
}

// stopSelf takes SIGTSTP's default action, which os/signal cannot restore. Unlike
// SIGSTOP, that does nothing where there is no shell to continue the job.
// A raw terminal did not signal the rest of the job, so wholeJob does.
func stopSelf(wholeJob bool) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer setAction(unix.SIGTSTP, setAction(unix.SIGTSTP, sigaction{handler: ignore}))
	if wholeJob {
		_ = unix.Kill(0, unix.SIGTSTP)
	}
	setAction(unix.SIGTSTP, sigaction{handler: byDefault})
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), unix.SIGTSTP)
}

type sigaction struct{ handler, flags, restorer, mask uint64 }

// The handlers that the kernel provides.
const byDefault, ignore = 0, 1

func setAction(signal unix.Signal, to sigaction) (old sigaction) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&to)), uintptr(unsafe.Pointer(&old)), unsafe.Sizeof(to.mask), 0, 0)
	return old
}
