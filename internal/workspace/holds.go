package workspace

import "strings"

// Holds reports whether git's index held name, or anything beneath it, when Find ran.
func (w *Workspace) Holds(name string) bool {
	held, folder := false, name+"/"
	return w.index.scan(func(e *entry) bool {
		held = held || name == "." || string(e.name) == name || strings.HasPrefix(string(e.name), folder)
		return w.index.split || !held && string(e.name) < folder
	}) && held
}
