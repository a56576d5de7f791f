package sandbox

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"linde.example/linde/internal/operator"
)

const (
	emptyFile = Runtime + "/empty"
)

// A tree is the sandbox's file system, as PID 1 builds it.
type tree struct {
	root   int
	placed []Mount
	texts  int
}

func mountAttr(writable bool) unix.MountAttr {
	// Private, or what is mounted on a clone would appear on the host too.
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID, Propagation: unix.MS_PRIVATE}
	if !writable {
		attr.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	return attr
}

func (m Mount) attr() unix.MountAttr {
	attr := mountAttr(m.Writable)
	if m.NoLinks {
		attr.Attr_set |= unix.MOUNT_ATTR_NOSYMFOLLOW
	}
	return attr
}

// openPath finds a file without following any link. A link at the end is returned itself.
func openPath(dir int, path string) (int, error) {
	return unix.Openat2(dir, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// clone makes a detached mount of an open file, and of the mounts beneath it.
func clone(fd int, attr unix.MountAttr) (int, error) {
	const whole = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	mount, err := unix.OpenTree(fd, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|whole)
	if err != nil {
		return -1, err
	}
	if err := unix.MountSetattr(mount, "", whole, &attr); err != nil {
		closeAll(mount)
		return -1, err
	}
	return mount, nil
}

func clonePath(path string, attr unix.MountAttr) (int, error) {
	fd, err := openPath(unix.AT_FDCWD, path)
	if err != nil {
		return -1, err
	}
	defer unix.Close(fd)
	return clone(fd, attr)
}

// newFileSystem makes a detached mount. Each option is "name" or "name=value".
func newFileSystem(kind string, attr int, options ...string) (int, error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(config)
	for _, option := range options {
		if name, value, valued := strings.Cut(option, "="); valued {
			err = unix.FsconfigSetString(config, name, value)
		} else {
			err = unix.FsconfigSetFlag(config, name)
		}
		if err != nil {
			return -1, err
		}
	}
	if err := unix.FsconfigCreate(config); err != nil {
		return -1, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, attr|unix.MOUNT_ATTR_NOSUID)
}

func isFolder(fd int) bool {
	var st unix.Stat_t
	return unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR
}

func moveMount(mount, target int) error {
	defer unix.Close(mount)
	return unix.MoveMount(mount, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// place carries out one Mount. source is the detached mount of a Bind or Home.
func (t *tree) place(m Mount, source int) error {
	var err error
	switch m.Kind {
	case Bind, Home:
		err = t.attach(source, m.Target)
	case Scratch:
		if source, err = newFileSystem("tmpfs", unix.MOUNT_ATTR_NODEV, "mode=1777"); err == nil {
			err = t.attach(source, m.Target)
		}
	case Overlay:
		err = t.overlay(m)
	case File, Link:
		err = t.write(m)
	case Text:
		err = t.overlayText(m)
	default:
		err = t.cover(m)
	}
	if err != nil {
		return fmt.Errorf("cannot mount %s: %w", m.Target, err)
	}
	if m.Kind == Bind || m.Kind == Home || m.Kind == Scratch || m.Kind == Overlay {
		t.placed = append(t.placed, m)
	}
	return nil
}

// ours reports whether path lies in a folder of linde's, where anything may be
// made. In the host's folders nothing is, so no placeholder is ever left.
func (t *tree) ours(path string) bool {
	for i := len(t.placed) - 1; i >= 0; i-- {
		if operator.Within(t.placed[i].Target, path) {
			return t.placed[i].Kind != Bind && t.placed[i].Kind != Overlay
		}
	}
	return true
}

func (t *tree) attach(mount int, path string) error {
	target, err := t.mountPoint(path, isFolder(mount))
	if err != nil {
		closeAll(mount)
		return err
	}
	defer unix.Close(target)
	return moveMount(mount, target)
}

// mountPoint opens the folder or file at path, making it where that is allowed.
// An earlier task may have left something else there, which is moved aside.
func (t *tree) mountPoint(path string, folder bool) (int, error) {
	fd, err := openPath(t.root, "."+path)
	obstructed := err == nil && isFolder(fd) != folder
	if err == nil && !obstructed {
		return fd, nil
	}
	if obstructed {
		closeAll(fd)
		err = unix.EEXIST
	}
	if !t.ours(path) {
		return -1, err
	}
	parent, err := t.mountPoint(filepath.Dir(path), true)
	if err != nil {
		return -1, err
	}
	defer unix.Close(parent)
	name := filepath.Base(path)
	if obstructed {
		_ = unix.Renameat(parent, name, parent, name+".moved")
	}
	if folder {
		err = unix.Mkdirat(parent, name, 0o755)
	} else {
		err = unix.Mknodat(parent, name, unix.S_IFREG|0o644, 0)
	}
	if err != nil && !errors.Is(err, unix.EEXIST) { // another task may share this HOME
		return -1, err
	}
	return openPath(parent, name)
}

// write makes a File or a Link, unless the host's own folder is mounted there.
func (t *tree) write(m Mount) error {
	if !t.ours(m.Target) {
		return nil
	}
	parent, err := t.mountPoint(filepath.Dir(m.Target), true)
	if err != nil {
		return err
	}
	defer unix.Close(parent)
	name := filepath.Base(m.Target)
	if m.Kind == Link {
		return ensureLink(parent, name, m.Source)
	}
	_ = unix.Unlinkat(parent, name, 0)
	fd, err := unix.Openat(parent, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o444)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	_, err = unix.Write(fd, []byte(m.Source))
	return err
}

// overlayText carries out a Text. In a folder of the host's it covers only what exists.
func (t *tree) overlayText(m Mount) error {
	t.texts++
	file := fmt.Sprintf("%s/text.d/%d", Runtime, t.texts)
	if err := t.write(Mount{Kind: File, Target: file, Source: m.Source}); err != nil {
		return err
	}
	var covered unix.Stat_t
	if unix.Fstatat(t.root, "."+m.Target, &covered, unix.AT_SYMLINK_NOFOLLOW) == nil && covered.Mode&(unix.S_IFMT|0o100) == unix.S_IFREG|0o100 {
		_ = unix.Fchmodat(t.root, "."+file, 0o555, 0) // or git would record a change of mode
	}
	source, err := openPath(t.root, "."+file)
	if err != nil {
		return err
	}
	defer unix.Close(source)
	mount, err := clone(source, mountAttr(false))
	if err == nil {
		err = t.attach(mount, m.Target)
	}
	if errors.Is(err, unix.ENOENT) && !t.ours(m.Target) {
		return nil
	}
	return err
}

func ensureLink(parent int, name, destination string) error {
	err := unix.Symlinkat(destination, parent, name)
	if !errors.Is(err, unix.EEXIST) {
		return err
	}
	// A private HOME outlives the task, and the host's link may have moved on since.
	old := make([]byte, unix.PathMax)
	if n, err := unix.Readlinkat(parent, name, old); err == nil && string(old[:n]) != destination {
		_ = unix.Unlinkat(parent, name, 0)
		_ = unix.Symlinkat(destination, parent, name)
	}
	return nil
}

// cover carries out a Hide or a Pin.
func (t *tree) cover(m Mount) error {
	target, err := openPath(t.root, "."+m.Target)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return nil
	} else if err != nil {
		return err
	}
	defer unix.Close(target)
	source := target
	if m.Kind == Hide {
		empty := emptyFile
		if isFolder(target) {
			empty = emptyFolder
		}
		if source, err = openPath(t.root, "."+empty); err != nil {
			return err
		}
		defer unix.Close(source)
	}
	mount, err := clone(source, mountAttr(m.Kind == Pin && m.Writable))
	if err == nil {
		err = moveMount(mount, target)
	}
	if errors.Is(err, unix.ENOENT) { // the host removed it meanwhile
		return nil
	}
	return err
}
