package workspace

import "strings"

// Holds reports whether git's index held name, or anything beneath it, when Find ran.
func (w *Workspace) Holds(name string) bool {
	held, folder := false, name+"/"
	return w.index.scan(func(entry []byte, _ bool) bool {
		held = held || name == "." || string(entry) == name || strings.HasPrefix(string(entry), folder)
		return w.index.split || !held && string(entry) < folder
	}) && held
}
