package testkit

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// LikeDocker is WithMaskedProc, and a seccomp filter that refuses what Docker's default one does to linde.
func (m *Machine) LikeDocker(argv ...string) *exec.Cmd {
	m.T.Helper()
	const (
		firstArgument = 16
		namespaces    = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWNET | unix.CLONE_NEWCGROUP
	)
	program := append(refusing(
		unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_SETHOSTNAME, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT,
		unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_MOUNT_SETATTR,
		unix.SYS_BPF, unix.SYS_KEYCTL, unix.SYS_IO_URING_SETUP, unix.SYS_PIDFD_GETFD, unix.SYS_KCMP, unix.SYS_PROCESS_MADVISE),
		unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_CLONE3, Jf: 1}, failCall(unix.ENOSYS),
		unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_CLONE, Jf: 3},
		unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: firstArgument},
		unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JSET, K: namespaces, Jf: 1}, failCall(unix.EPERM),
		allowCall)
	compiled, err := binary.Append(nil, binary.NativeEndian, program)
	Must(m.T, err)
	path := filepath.Join(TempDir(m.T), "filter")
	m.Write(path, string(compiled))
	filter, err := os.Open(path)
	Must(m.T, err)
	m.T.Cleanup(func() { filter.Close() })

	cmd := m.WithMaskedProc(append([]string{"--seccomp", "3"}, argv...)...)
	cmd.ExtraFiles = []*os.File{filter}
	return cmd
}

// WithMaskedProc prepares a command that has no capabilities and sees /proc as a container does.
func (m *Machine) WithMaskedProc(argv ...string) *exec.Cmd {
	Need(m.T, "bwrap")
	return m.Command("bwrap", append([]string{
		"--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--dev-bind", "/", "/",
		"--ro-bind", "/proc/sys", "/proc/sys", "--tmpfs", "/proc/fs",
	}, argv...)...)
}
