// Package trust remembers which repositories the operator has reviewed. Trust
// lets a host load a repository's hooks and servers; it grants no capability.
//
// A pin belongs to one folder, named by its real path and never through a git
// pointer. It is the file "trust/HASH" in the state folder:
//
//	linde trust 1
//	workspace "/src/app"
//	sha256:… "AGENTS.md"
//
//	sha256:… "the file's text, for showing what changed\n"
//
// The texts follow the empty line, so a check need not read them.
package trust

import (
	"slices"

	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/workspace"
)

// A State is how far a repository is trusted. The zero State is not at all.
type State int

// The states.
const (
	Untrusted State = iota
	Changed         // it was trusted, and counts as untrusted until it is again
	Trusted
)

func (s State) String() string { return [...]string{"untrusted", "changed", "trusted"}[s] }

// MarshalText returns the state's name.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Of returns a workspace's state without a walk: it checks every pinned file,
// and looks for new ones where a host would load them at its start.
func Of(dirs operator.Dirs, w *workspace.Workspace) State {
	pin, err := read(dirs, w.Root, false)
	switch {
	case err != nil:
		return Changed
	case pin == nil:
		return Untrusted
	}
	files, err := w.SpecialFiles()
	files = slices.Clip(files)
	for _, folder := range w.StartFolders() {
		if folder != "." && err == nil {
			var more []workspace.SpecialFile
			more, err = w.SpecialFilesIn(folder)
			files = append(files, more...)
		}
	}
	if err != nil {
		return Changed
	}
	now := digests(files)
	for name := range pin.digests {
		if now[name] == "" {
			file, _ := w.ReadSpecial(name)
			now[name] = file.Digest
		}
	}
	return pin.state(now)
}

func digests(files []workspace.SpecialFile) map[string]string {
	byName := make(map[string]string, len(files))
	for _, file := range files {
		byName[file.Name] = file.Digest
	}
	return byName
}
