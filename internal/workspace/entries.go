package workspace

import (
	"crypto/sha256"
	"fmt"
)

// Index returns git's index as it was when Find ran.
func (w *Workspace) Index() *Index { return w.index }

// Entries returns a digest of what is staged, or "" if the index cannot be
// read. Unlike the file's checksum, it stays the same across a `git status`.
func (x *Index) Entries() string {
	sum := sha256.New()
	if !x.scan(func(e *entry) bool {
		fmt.Fprintf(sum, "%o %x %s\x00", e.mode, e.hash, e.name)
		return true
	}) {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
