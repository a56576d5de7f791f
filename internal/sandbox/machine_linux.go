package sandbox

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"linde.example/linde/internal/operator"
)

// A machine is the facts that tell apart the reasons why a sandbox did not start.
// Any of them can also hold where one does start, so none is read before a failure.
type machine struct {
	binary  string // linde's own; empty without /proc
	release string // the kernel's

	userNamespaces bool   // the kernel was built with them
	zeroLimit      string // a user.max_*_namespaces that is 0
	rootOnly       bool   // kernel.unprivileged_userns_clone is 0
	restricted     bool   // kernel.apparmor_restrict_unprivileged_userns is 1

	admin    bool   // this process has CAP_SYS_ADMIN, which exempts it from those two
	profile  string // the AppArmor profile that is enforced on it
	filtered bool   // it has a seccomp filter
	chrooted bool
	covered  string // a path in /proc with a mount on it
	engine   string // "docker" or "podman", in one of their containers

	landlock bool // the other backend is there
}

// KernelRelease is what `uname -r` prints.
func KernelRelease() string {
	var system unix.Utsname
	_ = unix.Uname(&system)
	return unix.ByteSliceToString(system.Release[:])
}

func inspectMachine() machine {
	m := readMachine("/")
	m.binary, _ = os.Executable()
	_, err := LandlockVersion()
	m.release, m.landlock = KernelRelease(), err == nil
	return m
}

// readMachine gathers the facts that are in files.
func readMachine(root string) machine {
	read := func(name string) string {
		content, _ := os.ReadFile(root + name)
		return strings.TrimSpace(string(content))
	}
	exists := func(name string) bool {
		_, err := os.Lstat(root + name)
		return err == nil
	}
	m := machine{
		userNamespaces: exists("proc/self/ns/user"),
		rootOnly:       read("proc/sys/kernel/unprivileged_userns_clone") == "0",
		restricted:     read("proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1",
	}
	for _, kind := range []string{"net", "uts", "ipc", "pid", "mnt", "user"} {
		if name := "max_" + kind + "_namespaces"; read("proc/sys/user/"+name) == "0" {
			m.zeroLimit = "user." + name
		}
	}
	if name, enforced := strings.CutSuffix(read("proc/self/attr/apparmor/current"), " (enforce)"); enforced {
		m.profile = name
	}
	for line := range strings.Lines(read("proc/self/status")) {
		var capabilities uint64
		if _, err := fmt.Sscanf(line, "CapEff: %x", &capabilities); err == nil {
			m.admin = capabilities&(1<<unix.CAP_SYS_ADMIN) != 0
		}
		m.filtered = m.filtered || strings.HasPrefix(line, "Seccomp:\t2")
	}
	m.chrooted, m.covered = readMounts(read("proc/self/mountinfo"))
	if exists("run/.containerenv") {
		m.engine = "podman"
	} else if exists(".dockerenv") {
		m.engine = "docker"
	}
	return m
}

func readMounts(mountinfo string) (chrooted bool, covered string) {
	chrooted = true
	for line := range strings.Lines(mountinfo) {
		fields := strings.Fields(line)
		if len(fields) < 5 {
			continue
		}
		switch point := fields[4]; point {
		case "/":
			chrooted = false
		case "/proc", "/proc/sys/fs/binfmt_misc", "/proc/fs/nfsd": // the last two are always empty, so a mount hides nothing
		default:
			if covered == "" && operator.Within("/proc", point) {
				covered = point
			}
		}
	}
	return chrooted, covered
}
