package sandbox

import "golang.org/x/sys/unix"

// firstUnknownCall is setxattrat. It and later calls may change what Landlock does not guard.
const firstUnknownCall = 463

// socketTypeMask parts a socket's type from its flags.
const socketTypeMask = 0xf

// The ioctls that x/sys does not name.
const (
	setExtendedFlags = 0x401c5820 // FS_IOC_FSSETXATTR
	setSocketOwner   = 0x8901     // FIOSETOWN
)

// sharedCalls closes what namespaces would have made private and Landlock leaves
// open. Each rule reads only registers, which the caller cannot change afterwards.
func sharedCalls(calls filter, version int) filter {
	refuse := func(errno unix.Errno) uint32 { return fail | uint32(errno) }
	supervisor := []uint32{uint32(unix.Getpid()), uint32(unix.Gettid()), uint32(-unix.Getpid()), ^uint32(0)}
	signalled, owned := uint32(allow), uint32(allow)
	if version < landlockScopes {
		signalled, owned = notify, refuse(unix.EPERM)
	}
	withFlag := func(n, flag, result uint32) filter {
		return argument(n).when(unix.BPF_JSET, flag, filter{}.give(result)).give(allow)
	}
	socketType := func() filter { return argument(1).and(socketTypeMask) }
	made := uint32(allow)
	if !canTakeDescriptors() {
		made = notify
	}
	streams := func(result uint32) filter {
		return socketType().on(result, unix.SOCK_STREAM, unix.SOCK_SEQPACKET).give(refuse(unix.EACCES))
	}
	// A datagram socket is replaced by a line to the supervisor's resolver.
	internet := socketType().on(notify, unix.SOCK_DGRAM).
		when(unix.BPF_JEQ, unix.SOCK_STREAM, argument(2).on(made, 0, unix.IPPROTO_TCP).give(refuse(unix.EPROTONOSUPPORT))).
		give(refuse(unix.EACCES))

	calls = calls.when(unix.BPF_JGE, firstUnknownCall, filter{}.give(refuse(unix.ENOSYS))).
		on(notify, unix.SYS_CONNECT, unix.SYS_LISTEN).
		when(unix.BPF_JEQ, unix.SYS_SOCKETPAIR, argument(0).when(unix.BPF_JEQ, unix.AF_UNIX, streams(allow)).give(refuse(unix.EAFNOSUPPORT))).
		when(unix.BPF_JEQ, unix.SYS_SOCKET, argument(0).
			when(unix.BPF_JEQ, unix.AF_UNIX, streams(made)).when(unix.BPF_JEQ, unix.AF_INET, internet).when(unix.BPF_JEQ, unix.AF_INET6, internet).
			when(unix.BPF_JEQ, unix.AF_NETLINK, argument(2).on(allow, unix.NETLINK_ROUTE).give(refuse(unix.EPROTONOSUPPORT))).
			give(refuse(unix.EAFNOSUPPORT))).
		// Fast open connects without connect.
		when(unix.BPF_JEQ, unix.SYS_SENDTO, withFlag(3, unix.MSG_FASTOPEN, refuse(unix.EOPNOTSUPP))).
		when(unix.BPF_JEQ, unix.SYS_SENDMSG, withFlag(2, unix.MSG_FASTOPEN, refuse(unix.EOPNOTSUPP))).
		when(unix.BPF_JEQ, unix.SYS_SENDMMSG, withFlag(3, unix.MSG_FASTOPEN, refuse(unix.EOPNOTSUPP))).
		// The calls of musl's resolver, in the form that it makes them.
		on(notify, unix.SYS_BIND).
		when(unix.BPF_JEQ, unix.SYS_RECVMSG, argument(2).on(notify, 0).give(allow)).
		when(unix.BPF_JEQ, unix.SYS_RECVFROM, argument(4).on(allow, 0).give(notify)).
		// glibc's resolver gives up unless its socket takes the first option. The others can
		// hold a source route, which sends packets elsewhere than to the checked address.
		when(unix.BPF_JEQ, unix.SYS_SETSOCKOPT, argument(1).
			when(unix.BPF_JEQ, unix.SOL_IP, argument(2).on(fail, receiveErrors).on(refuse(unix.EPERM), unix.IP_OPTIONS).give(allow)).
			when(unix.BPF_JEQ, unix.SOL_IPV6, argument(2).on(refuse(unix.EPERM), unix.IPV6_RTHDR, unix.IPV6_2292PKTOPTIONS).give(allow)).
			give(allow)).
		// In namespaces of its own, a task could give a file a path that misleads the supervisor.
		when(unix.BPF_JEQ, unix.SYS_UNSHARE, withFlag(0, unix.CLONE_NEWUSER, refuse(unix.EPERM))).
		when(unix.BPF_JEQ, unix.SYS_CLONE, withFlag(0, unix.CLONE_NEWUSER, refuse(unix.EPERM))).
		// These keep their flags in memory. Programs fall back to clone and openat.
		on(refuse(unix.ENOSYS), unix.SYS_CLONE3, unix.SYS_OPENAT2).
		// A file's mode, times, owner and attributes.
		on(notify, append([]uint32{unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_UTIMENSAT}, oldChmodCalls...)...).
		on(fail, chownCalls...).
		on(refuse(unix.ENOSYS), oldTimeCalls...).
		on(refuse(unix.EOPNOTSUPP), unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR).
		when(unix.BPF_JEQ, unix.SYS_IOCTL, ioctls().
			on(refuse(unix.EPERM), unix.FS_IOC_SETFLAGS, setExtendedFlags, unix.FS_IOC_ENABLE_VERITY).
			on(owned, setSocketOwner, unix.SIOCSPGRP).give(allow)).
		// System V and POSIX IPC are the host's.
		on(refuse(unix.ENOSYS), unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
			unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK, unix.SYS_PIDFD_SEND_SIGNAL).
		// Other processes, and the one that ends the task.
		when(unix.BPF_JEQ, unix.SYS_PRLIMIT64, argument(0).on(allow, 0).give(notify)).
		when(unix.BPF_JEQ, unix.SYS_SETPGID, argument(1).on(refuse(unix.EPERM), supervisor[0]).give(allow)).
		when(unix.BPF_JEQ, unix.SYS_FCNTL, argument(1).on(owned, unix.F_SETOWN, unix.F_SETOWN_EX).give(allow))
	// The starting thread shares the command's domain for a moment, and its memory with the reaper.
	calls = calls.when(unix.BPF_JEQ, unix.SYS_PTRACE, argument(1).on(refuse(unix.EPERM), supervisor[1]).give(allow)).
		// The supervisor could no longer read a process's calls.
		when(unix.BPF_JEQ, unix.SYS_PRCTL, argument(0).on(fail, unix.PR_SET_DUMPABLE).give(allow))
	for _, call := range []uint32{unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_OPEN} {
		calls = calls.when(unix.BPF_JEQ, call, argument(0).on(refuse(unix.EPERM), supervisor[1]).give(allow))
	}
	for _, call := range signalCalls {
		calls = calls.when(unix.BPF_JEQ, call, argument(0).on(refuse(unix.EPERM), supervisor...).give(signalled))
	}
	// Landlock asks no right of a file that is opened for ioctl alone, be it another terminal or a disk.
	const ioctlAlone = unix.O_ACCMODE
	unguarded := []uint32{ioctlAlone, ioctlAlone | unix.O_TRUNC}
	if version < landlockTruncate {
		calls, unguarded = calls.on(refuse(unix.EACCES), unix.SYS_TRUNCATE), append(unguarded, unix.O_RDONLY|unix.O_TRUNC)
	}
	opening := func(n uint32) filter {
		return argument(n).and(unix.O_ACCMODE|unix.O_TRUNC).on(refuse(unix.EACCES), unguarded...).give(allow)
	}
	calls = calls.when(unix.BPF_JEQ, unix.SYS_OPENAT, opening(2))
	for _, call := range oldOpenCalls {
		calls = calls.when(unix.BPF_JEQ, call, opening(1))
	}
	return calls
}

// signalCalls all take their target first.
var signalCalls = []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO}
