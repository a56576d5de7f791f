package sandbox

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// shedID is the host's user and group for a sandbox that root starts. It owns nothing.
const shedID = 0x7fffff00

// An identity is who the sandbox's processes are.
//
// An ordinary user stays themselves. Root without capabilities would still own
// the machine's files and be exempt from the process limit, so it sheds its id:
// the sandbox runs as shedID, and ID-mapped mounts make only the operator's
// files its own. Where those mounts cannot be had, root keeps its id.
type identity struct {
	uid, gid    int  // as seen inside
	shed        bool // the host sees shedID
	machineRoot bool // the host sees root
}

// errCannotShed reports that this machine or file system has no ID-mapped mounts.
var errCannotShed = errors.New("no ID-mapped mounts")

func ownIdentity() identity {
	// Root in a user namespace may or may not be the machine's root.
	var root unix.Stat_t
	uid := os.Geteuid()
	return identity{uid: uid, gid: os.Getegid(), machineRoot: unix.Stat("/proc/sys", &root) == nil && int(root.Uid) == uid}
}

// User returns the ids that the command has inside a sandbox that starts in dir.
// Root works as that folder's owner, since it has no capability to override them.
func User(dir string) (uid, gid int) {
	var st unix.Stat_t
	if os.Geteuid() == 0 && unix.Stat(dir, &st) == nil {
		return int(st.Uid), int(st.Gid)
	}
	return os.Geteuid(), os.Getegid()
}

// assign writes the id maps of the process's user namespace.
func (who identity) assign(pid int) error {
	hostUID, hostGID, setgroups := os.Geteuid(), os.Getegid(), "deny"
	if who.shed {
		hostUID, hostGID, setgroups = shedID, shedID, "allow"
	}
	for _, file := range [][2]string{
		{"setgroups", setgroups},
		{"uid_map", fmt.Sprintf("%d %d 1", who.uid, hostUID)},
		{"gid_map", fmt.Sprintf("%d %d 1", who.gid, hostGID)},
	} {
		if err := writeKernelFile(unix.AT_FDCWD, fmt.Sprintf("/proc/%d/%s", pid, file[0]), file[1]); err != nil {
			return err
		}
	}
	return nil
}

// become makes PID 1 the sandbox's user. Its capabilities stay.
func (who identity) become() error {
	if !who.shed {
		return nil
	}
	return errors.Join(syscall.Setgroups(nil), syscall.Setresgid(who.gid, who.gid, who.gid), syscall.Setresuid(who.uid, who.uid, who.uid))
}

// mapTrees prepares the operator's mounts so that the shed identity owns them.
func (p *plan) mapTrees(pid int) error {
	userns, err := unix.Open(fmt.Sprintf("/proc/%d/ns/user", pid), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return errCannotShed
	}
	defer unix.Close(userns)
	for i, m := range p.mounts {
		if m.System || m.Kind != Bind && m.Kind != Home {
			continue
		}
		attr := m.attr()
		attr.Attr_set, attr.Userns_fd = attr.Attr_set|unix.MOUNT_ATTR_IDMAP, uint64(userns)
		if p.trees[i], err = clonePath(m.Source, attr); err != nil && m.Writable {
			return errCannotShed
		}
		if m.Kind == Home {
			_ = os.Lchown(m.Source, p.who.uid, p.who.gid)
		}
	}
	return nil
}

func writeKernelFile(dir int, path, content string) error {
	fd, err := unix.Openat(dir, path, unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err == nil {
		_, err = unix.Write(fd, []byte(content))
		closeAll(fd)
	}
	if err != nil {
		return &os.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}
