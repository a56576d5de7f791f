package workspace

import (
	"path/filepath"

	"linde.example/linde/internal/operator"
)

const nowhere = "/nonexistent/workspace"

// Fit reports whether a folder exists and could be a workspace.
func Fit(dir string, dirs operator.Dirs) bool {
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && filepath.IsAbs(dir) && unfit(resolved, dirs) == ""
}

// None stands in where there is no workspace. Every path is outside it, and nothing may be opened in it.
func None() *Workspace {
	return &Workspace{Root: nowhere, Main: nowhere, index: Repository{}.OpenIndex()}
}

// IsNone reports whether w came from None.
func (w *Workspace) IsNone() bool { return w.Root == nowhere }
