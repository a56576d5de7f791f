package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/operator"
)

// The Landlock versions that matter here.
const (
	landlockRefer    = 2 // Linux 5.19: files can move between folders at all
	landlockTruncate = 3 // Linux 6.2; before it, seccomp refuses truncation by name
	landlockScopes   = 6 // Linux 6.12; before it, the supervisor checks each signal
)

// capVariable caps the Landlock version, to try what an older kernel would do.
const capVariable = "LINDE_LANDLOCK_VERSION"

const (
	readRights   = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	deviceRights = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	fileRights   = unix.LANDLOCK_ACCESS_FS_EXECUTE | deviceRights | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	allRights    = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
)

// LandlockVersion returns the version that a sandbox would use, or why there is none.
func LandlockVersion() (int, error) {
	found, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, action.WithHint(fmt.Errorf("this machine has no Landlock: %w", errno),
			"it needs Linux 5.19 or later with landlock in its lsm= list, and a container that allows the landlock calls")
	}
	version := int(found)
	if most, err := strconv.Atoi(os.Getenv(capVariable)); err == nil {
		version = min(version, most)
	}
	if version < landlockRefer {
		return 0, action.WithHint(fmt.Errorf("this kernel's Landlock, version %d, lets no file move between folders", version), "use Linux 5.19 or later")
	}
	return version, nil
}

// cannotHold is the refusal of something that only mounts can enforce.
func cannotHold(what string) error {
	return action.WithHint(errors.New("the landlock sandbox cannot "+what), "move it out of the folders that the task can write, or use the default sandbox")
}

// A ruleset is a Landlock allowlist under construction.
type ruleset struct {
	fd      int
	handled uint64
}

func handledRights(version int) uint64 {
	if version < landlockTruncate {
		return allRights &^ unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	return allRights
}

func newRuleset(version int) (ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: handledRights(version)}
	if version >= landlockScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return ruleset{}, fmt.Errorf("cannot make a Landlock ruleset: %w", errno)
	}
	return ruleset{fd: int(fd), handled: attr.Handled_access_fs}, nil
}

func (r ruleset) allow(fd int, rights uint64) error {
	if !isFolder(fd) {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// allowPath grants rights beneath path, less what is hidden. Rules only ever
// add, so a folder with something hidden in it is granted entry by entry.
func (r ruleset) allowPath(path string, rights uint64, hidden []string) error {
	hidden = slices.DeleteFunc(slices.Clone(hidden), func(h string) bool { return !operator.Within(path, h) })
	switch {
	case slices.Contains(hidden, path):
		return nil
	case len(hidden) > 0 && rights != readRights:
		return cannotHold("hide " + hidden[0] + " in a writable folder")
	case len(hidden) > 0:
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink == 0 {
				err = errors.Join(err, r.allowPath(filepath.Join(path, entry.Name()), rights, hidden))
			}
		}
		if err != nil || slices.ContainsFunc(hidden, func(h string) bool { info, err := os.Lstat(h); return err != nil || info.IsDir() }) {
			return err
		}
		rights = unix.LANDLOCK_ACCESS_FS_READ_DIR
	}
	fd, err := openPath(unix.AT_FDCWD, path)
	if errors.Is(err, unix.ENOENT) {
		return nil
	} else if err == nil {
		err = r.allow(fd, rights)
		closeAll(fd)
	}
	if err != nil {
		return fmt.Errorf("cannot allow %s: %w", path, err)
	}
	return nil
}

// enforce confines this thread, and all that it starts.
func (r ruleset) enforce() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r.fd), 0, 0); errno != 0 {
		return fmt.Errorf("cannot enforce the Landlock ruleset: %w", errno)
	}
	return nil
}
