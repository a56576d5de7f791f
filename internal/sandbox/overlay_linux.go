package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"linde.example/linde/internal/operator"
)

// The kernel takes an overlay's layers only from attached mounts, so they are here for a moment.
const (
	lowerPoint  = Runtime + "/lower"
	layersPoint = Runtime + "/layers"
)

// NoOverlay begins the error of a Build whose Overlay the kernel refused.
const NoOverlay = "the kernel refuses an overlay"

// withLayers puts before each Overlay the two mounts that it is made from. The
// lower one is writable so that it is ID-mapped or refused; overlayfs never writes to it.
func withLayers(mounts []Mount) []Mount {
	for i, m := range slices.Backward(mounts) {
		if m.Kind == Overlay {
			mounts = slices.Insert(mounts, i,
				Mount{Kind: Bind, Target: lowerPoint, Source: m.Source, Writable: true},
				Mount{Kind: Bind, Target: layersPoint, Source: m.Layers, Writable: true})
		}
	}
	return mounts
}

func (t *tree) overlay(m Mount) error {
	root := fmt.Sprintf("/proc/self/fd/%d", t.root)
	mount, err := newFileSystem("overlay", unix.MOUNT_ATTR_NODEV,
		"lowerdir="+root+lowerPoint, "upperdir="+root+layersPoint+"/upper", "workdir="+root+layersPoint+"/work",
		// Only with these off may the lower folder change between one mount and the next.
		"index=off", "metacopy=off", "xino=off", "redirect_dir=nofollow",
		// Without volatile, unmounting flushes the whole disk.
		"userxattr", "volatile")
	if err != nil {
		return fmt.Errorf("%s: %w", NoOverlay, err)
	}
	if err := errors.Join(unix.Unmount(root+lowerPoint, unix.MNT_DETACH), unix.Unmount(root+layersPoint, unix.MNT_DETACH)); err != nil {
		closeAll(mount)
		return err
	}
	return t.attach(mount, m.Target)
}

func isOverlay(m Mount) bool { return m.Kind == Overlay }

// prepareRename lets a rename go on, once the kernel can carry it out. In an
// overlay without privileges a folder of the lower layer gives EXDEV, which
// `git mv` and most programs do not survive.
func (s *Sandbox) prepareRename(c *Call) {
	var folders []string
	consider := func(dir int, address uint64) {
		if folder := s.lowerFolder(c, dir, address); folder != "" {
			folders = append(folders, folder)
		}
	}
	if c.number != unix.SYS_RENAMEAT && c.number != unix.SYS_RENAMEAT2 {
		consider(unix.AT_FDCWD, c.args[0])
	} else if consider(c.Argument(0), c.args[1]); c.number == unix.SYS_RENAMEAT2 && c.args[4]&unix.RENAME_EXCHANGE != 0 {
		consider(c.Argument(2), c.args[3])
	}
	if folders == nil {
		c.Continue()
		return
	}
	go func() {
		for _, folder := range folders {
			_, _ = s.ask(newMessage(opLift).addString(folder)) // if it fails, the caller gets the kernel's own error
		}
		c.Continue()
	}()
}

// lowerFolder resolves a path in the caller's memory, if an overlay's lower layer has a folder there.
func (s *Sandbox) lowerFolder(c *Call, dir int, address uint64) string {
	path, errno := (&memory{call: c}).string(address)
	if errno != 0 {
		return ""
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	parent, err := c.resolve(dir, parent+".")
	if err != nil || name == "" || name == "." || name == ".." {
		return ""
	}
	path = filepath.Join(parent, name)
	for _, m := range s.spec.Mounts {
		if isOverlay(m) && operator.Within(m.Target, parent) {
			if info, err := os.Lstat(m.Source + path[len(m.Target):]); err == nil && info.IsDir() {
				return path
			}
		}
	}
	return ""
}

// lift moves a folder wholly into the upper layer, under the same name. It
// works through the overlay, so it can do nothing that the task could not.
func (t *tree) lift(path string) error {
	parent, err := openPath(t.root, "."+filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unix.Close(parent)
	return lift(parent, filepath.Base(path))
}

func lift(parent int, name string) error {
	spare := ".linde-" + rand.Text()
	if err := unix.Renameat(parent, name, parent, spare); err == nil {
		return unix.Renameat(parent, spare, parent, name) // it was there already
	} else if !errors.Is(err, unix.EXDEV) {
		return err
	}
	var st unix.Stat_t
	if err := errors.Join(unix.Fstatat(parent, name, &st, unix.AT_SYMLINK_NOFOLLOW), unix.Mkdirat(parent, spare, 0o700)); err != nil {
		return err
	}
	err := moveEntries(parent, name, spare, st.Mode)
	if err == nil {
		err = unix.Renameat(parent, spare, parent, name)
	}
	if err != nil {
		_ = moveEntries(parent, spare, name, st.Mode)
		_ = unix.Unlinkat(parent, spare, unix.AT_REMOVEDIR)
	}
	return err
}

// moveEntries empties one of parent's folders into another, and gives that a mode.
func moveEntries(parent int, from, to string, mode uint32) error {
	const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	source, err := unix.Openat(parent, from, flags, 0)
	if err != nil {
		return err
	}
	listing := os.NewFile(uintptr(source), from)
	defer listing.Close()
	target, err := unix.Openat(parent, to, flags, 0)
	if err != nil {
		return err
	}
	defer unix.Close(target)
	names, err := listing.Readdirnames(-1)
	if err != nil {
		return err
	}
	for _, name := range names {
		err := unix.Renameat(source, name, target, name)
		if errors.Is(err, unix.EXDEV) && lift(source, name) == nil {
			err = unix.Renameat(source, name, target, name)
		}
		if err != nil {
			return err
		}
	}
	return unix.Fchmod(target, mode&0o7777)
}
