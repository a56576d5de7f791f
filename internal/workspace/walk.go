package workspace

import (
	"io/fs"
	"slices"
)

// Walk visits dir, and in turn each subfolder that a visit names.
func Walk(dir string, visit func(dir string) (subfolders []string)) {
	for _, name := range visit(dir) {
		Walk(dir+"/"+name, visit)
	}
}

// A Folder says where a walk goes from one listing. It follows no link.
type Folder struct {
	Subfolders   []string // the project's own
	Dependencies []string // those that hold other people's projects
	Bare         bool     // it is a git folder under another name
}

// Sift sorts out a folder's entries.
func Sift(entries []fs.DirEntry) (f Folder) {
	f.Bare = has(entries, "HEAD") && (has(entries, "objects") && has(entries, "refs") || has(entries, "commondir"))
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !entry.IsDir() || name == ".git" || f.Bare && name == "objects":
		case IsDependencyFolder(name):
			f.Dependencies = append(f.Dependencies, name)
		default:
			f.Subfolders = append(f.Subfolders, name)
		}
	}
	return f
}

// IsCache reports whether a folder says that it is a cache or a virtual environment.
func IsCache(entries []fs.DirEntry) bool {
	return has(entries, "CACHEDIR.TAG") || has(entries, "pyvenv.cfg")
}

func has(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

// IsDependencyFolder knows where package managers unpack other people's
// projects. Those come with editor config, and nobody opens them as a project.
func IsDependencyFolder(name string) bool {
	switch name {
	case "node_modules", "bower_components", "site-packages", "__pycache__", "vendor", "Pods", "_deps",
		".pnpm-store", ".yarn", ".terraform", ".tox", ".gradle", ".bundle", ".build":
		return true
	}
	return false
}
