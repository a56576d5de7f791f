package operator

import (
	"os"
	"path/filepath"
)

// maxLinks is the kernel's limit on the links in one path.
const maxLinks = 40

// Follow is Resolve for a path that is about to be written: a last link whose
// target does not exist yet is followed too.
func Follow(path string) string {
	for range maxLinks {
		path = Resolve(path)
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(path) + string(filepath.Separator) + target
		}
		path = target
	}
	return path
}
