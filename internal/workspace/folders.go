package workspace

import (
	"linde.example/linde/internal/gitconfig"
	"linde.example/linde/internal/operator"
)

// Folders returns the root and, if it lies outside that, the repository's common folder.
func (w *Workspace) Folders() []string {
	if w.CommonDir != "" && !operator.Within(w.Root, w.CommonDir) {
		return []string{w.Root, w.CommonDir}
	}
	return []string{w.Root}
}

// GitConfig returns the repository's own settings as they are now, without its includes.
func (w *Workspace) GitConfig() []gitconfig.Entry {
	if w.CommonDir == "" {
		return nil
	}
	entries, _ := gitconfig.Parse(readAt(w.CommonDir, "config")) // git refuses to work with a broken one
	return entries
}
