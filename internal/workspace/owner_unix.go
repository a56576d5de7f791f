//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

// ownedLike reports whether a file is the operator's, or has the same owner as dir.
func ownedLike(info fs.FileInfo, dir string) bool {
	owner := info.Sys().(*syscall.Stat_t).Uid
	if int(owner) == os.Geteuid() {
		return true
	}
	other, err := os.Stat(dir)
	return err == nil && other.Sys().(*syscall.Stat_t).Uid == owner
}

// keepOwner gives file the owner of like, as far as this user may.
func keepOwner(file *os.File, like fs.FileInfo) {
	owner := like.Sys().(*syscall.Stat_t)
	_ = file.Chown(int(owner.Uid), int(owner.Gid))
}
