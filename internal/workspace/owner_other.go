//go:build !unix

package workspace

import (
	"io/fs"
	"os"
)

// ownedLike has no owners to compare here, where nothing is mounted either.
func ownedLike(fs.FileInfo, string) bool { return true }

func keepOwner(*os.File, fs.FileInfo) {}
