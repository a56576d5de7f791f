package watch

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/workspace"
)

// Secrets returns the .env files that a task which started now would find masked.
func Secrets(w *workspace.Workspace, dirs operator.Dirs) ([]string, error) {
	names, _ := rootNames(w.Root, 0)
	return recallSecrets(Config{Workspace: w, Dirs: dirs}).find(names)
}

// Foresee is for linde's own writes, which no watch sees: it reports whether a
// file of the workspace runs later, whether or not it exists yet. The path holds
// no link. All of a git folder counts, and so does a HEAD, which would make one.
func Foresee(w *workspace.Workspace, dirs operator.Dirs, path string) (Change, bool) {
	root := fileName(w.Root)
	c := Change{Path: path, Name: relative(root, path), What: "was changed", Reader: gitReader}
	if containsFold(strings.Split(c.Name, "/"), ".git") || operator.Within(w.CommonDir, path) {
		return c, true
	}
	c.Tracked = w.Tracked(c.Name)
	if special, ok := workspace.Classify(c.Name); ok && special.Role == workspace.RunsLater {
		c.Reader = special.Reader
		return c, true
	}
	// A link may lead to it from where the reader looks.
	for _, special := range workspace.Specials {
		if special.Role == workspace.RunsLater && operator.Within(operator.Follow(filepath.Join(w.Root, special.Path)), path) {
			c.Reader = special.Reader
			return c, true
		}
	}
	g := newGuard(record{Since: time.Now().UnixNano(), Root: root, GitDir: fileName(w.GitDir), CommonDir: fileName(w.CommonDir)}, Quarantine{}, nil)
	g.readGitSettings(dirs.Home)
	if t, ok := g.scanFixed().targets[path]; ok {
		c.Reader = t.Reader
		return c, true
	}
	isHook := func(configured fileName) bool {
		dir := operator.Resolve(string(configured))
		return g.holdsOnlyHooks(dir) && operator.Within(dir, path) || filepath.Dir(path) == dir && containsFold(hookNames(), filepath.Base(path))
	}
	isIncluded := func(file fileName) bool { return operator.Follow(string(file)) == path }
	return c, filepath.Base(path) == "HEAD" || slices.ContainsFunc(g.HookDirs, isHook) || slices.ContainsFunc(g.Includes, isIncluded)
}
