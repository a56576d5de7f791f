package workspace

import (
	"bytes"
	"strings"
)

// Holds reports whether git's index held name, or anything beneath it, when Find ran.
func (w *Workspace) Holds(name string) bool {
	held, folder := false, name+"/"
	return w.index.scan(func(e *entry) bool {
		held = held || name == "." || string(e.name) == name || strings.HasPrefix(string(e.name), folder)
		return w.index.split || !held && string(e.name) < folder
	}) && held
}

// TrackedFolders returns every folder beneath which git's index holds something,
// submodules included; or nil if there is no index to read.
func (w *Workspace) TrackedFolders() map[string]bool {
	folders := map[string]bool{}
	if !w.index.scan(func(e *entry) bool {
		if e.mode == gitlinkMode {
			folders[string(e.name)] = true
		}
		for name := e.name; ; {
			end := bytes.LastIndexByte(name, '/')
			if name = name[:max(end, 0)]; folders[string(name)] {
				return true
			}
			folders[string(name)] = true
		}
	}) || len(folders) == 0 {
		return nil
	}
	return folders
}
