package session

import (
	"path/filepath"

	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/catalog/builtin"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/shell"
)

// Analyzer returns what turns commands into actions for this workspace. Keep
// it for more than one call: it remembers the catalog files that it has read.
func (s *Session) Analyzer() shell.Analyzer {
	root := s.Workspace.Root
	place := catalog.LocalPlace(root, s.Dirs.Home)
	if s.Workspace.GitDir != "" {
		place.Tracked = func(path string) bool {
			name, err := filepath.Rel(root, path)
			return err == nil && operator.Within(root, path) && s.Workspace.Holds(filepath.ToSlash(name))
		}
	}
	return shell.Analyzer{Catalog: builtin.Open(s.Dirs), Place: place}
}
