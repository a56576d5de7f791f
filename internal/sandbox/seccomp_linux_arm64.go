package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

var renameCalls = []uint32{unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2}

var chownCalls = []uint32{unix.SYS_FCHOWN, unix.SYS_FCHOWNAT}

var oldOpenCalls, oldChmodCalls, oldTimeCalls []uint32
