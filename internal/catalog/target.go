package catalog

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"linde.example/linde/internal/action"
)

// A target is a located path with what is done to it.
type target struct {
	*Place
	File
	site Site
	zone zone
}

var write = Outcome{Effect: action.Write}

func lost(why, safer string) Outcome {
	return Outcome{Effect: action.Irreversible, Why: why, Safer: safer}
}

func (t target) judge(named string) Outcome {
	if outcome, ok := t.device(); ok {
		return outcome
	}
	if t.Role == Writes {
		return write
	}
	if t.Role == Removes || t.Role == Destroys {
		// Deleting all that a folder holds is as grave as deleting the folder.
		for isEverything(path.Base(t.Path)) {
			t.Path, t.Role = path.Dir(t.Path), Destroys
		}
	}
	if t.Staged && t.zoneOf(t.Path, t.site) == inWorkspace {
		return write
	}
	if t.Role == Destroys && t.site == Here {
		if covers(t.Path, t.Workspace) {
			return lost("deletes the whole workspace", "name the files or build folders to delete")
		}
		if !t.Throwaway && covers(t.Path, t.Home) || slices.ContainsFunc(t.Kept, func(dir string) bool { return covers(t.Path, dir) }) {
			return lost("deletes a whole folder of the user's files", "name what to delete, inside the workspace")
		}
	}
	t.zone = t.zoneOf(t.Path, t.site)
	if t.zone == temporary && !t.Throwaway && strings.HasPrefix(named, "../") && path.Dir(t.Path) == path.Dir(t.Workspace) {
		t.zone = outside
	}
	switch t.zone {
	case temporary:
		return write
	case inWorkspace:
		return t.inWorkspace(strings.TrimPrefix(t.Path[len(t.Workspace):], "/"))
	case nowhere:
		if t.site == Here {
			return t.unplaced(named)
		}
	case outside:
	}
	return t.outside()
}

func isEverything(name string) bool {
	return strings.Contains(name, "*") && strings.Trim(name, "*?.[]!^") == ""
}

// isStream reports whether a path names a stream, which writing does not harm.
func isStream(name string) bool {
	name, ok := strings.CutPrefix(name, "/dev/")
	return ok && !strings.Contains(name, "..") && oneOf(name, "null zero full random urandom stdin stdout stderr tty fd/* pts/*")
}

func (t target) device() (Outcome, bool) {
	name, ok := strings.CutPrefix(t.Path, "/dev/")
	switch {
	case t.Path == "/proc/sysrq-trigger":
		return lost("can stop the machine at once", ""), true
	case !ok:
	case isStream(t.Path) && t.Role != Removes && t.Role != Destroys:
		return Outcome{Effect: action.Read}, true
	case oneOf(name, "tcp/* udp/*"):
		return Outcome{Effect: action.Remote, Why: "sends data to another machine"}, true
	case !oneOf(name, "shm shm/* tty* console kmsg"):
		return lost("overwrites a device", "write to an image file"), true
	}
	return Outcome{}, false
}

// stat describes the path, or returns nil if it is missing or cannot be looked at.
func (t target) stat() fs.FileInfo {
	if t.Lstat == nil || t.site != Here || !Known(t.Path) {
		return nil
	}
	info, err := t.Lstat(t.Path)
	if err != nil {
		return nil
	}
	return info
}

// absent reports whether nothing has that name now. It is false of a pattern.
func (t target) absent() bool {
	if t.Lstat == nil || t.site != Here || !Known(t.Path) || strings.ContainsAny(t.Path, "*?[") {
		return false
	}
	_, err := t.Lstat(t.Path)
	return errors.Is(err, fs.ErrNotExist)
}

func (t target) tracked() bool { return t.Tracked != nil && t.Tracked(t.Path) }

func (t target) inWorkspace(relative string) Outcome {
	parts := strings.Split(strings.ToLower(relative), "/")
	base := parts[len(parts)-1]
	for i, part := range parts {
		switch {
		case isHistory(part):
			if t.isFixture(path.Join(t.Workspace, path.Join(strings.Split(relative, "/")[:i]...))) {
				return write
			}
			if t.Role == Discards || i == len(parts)-1 || oneOf(parts[i+1], historyFiles) && !strings.HasSuffix(base, ".lock") {
				return lost("destroys the repository's history", "")
			}
			return write
		case oneOf(part, alwaysGenerated), oneOf(part, usuallyGenerated) && (i == 0 || !t.tracked()), isScratch(part) && !t.tracked():
			return write
		}
	}
	switch t.Role {
	case Discards:
		if t.isFixture(t.Path) {
			return write
		}
		return lost("discards data that cannot be regained", "")
	case Shreds:
		return lost("wipes a file beyond recovery", "use rm")
	case Replaces:
		if oneOf(base, dataFiles) && t.stat() != nil && !t.tracked() {
			return lost("overwrites data that git does not hold", "move the old file aside first")
		}
		return write
	}
	info := t.stat()
	switch {
	case info != nil && info.Mode()&fs.ModeSymlink != 0, t.Throwaway && t.absent():
		return write
	case (oneOf(base, dataFiles) || oneOf(base, secretFiles)) && !strings.Contains(relative, "test") && !t.tracked():
		return lost("deletes data that git does not hold", "move it aside instead")
	case strings.HasPrefix(base, "*.") && oneOf(base[2:], sourceExtensions):
		return lost("deletes source files, with any unsaved work in them", "use git rm, which keeps files that have changes")
	case t.Role == Removes, info != nil && !info.IsDir(), info == nil && path.Ext(base) != "" && path.Ext(base) != base:
		return write
	case !Known(relative):
		return unknownText("a path to delete")
	case t.tracked(), oneOf(parts[0], alwaysKept), oneOf(parts[0], usuallyKept) && (info == nil || t.Tracked == nil):
		return lost("deletes a folder of the project, with any unsaved work in it", "use git rm -r, which keeps files that have changes")
	}
	return write
}

// isFixture reports whether dir is a repository that this task made inside the workspace, as tests do.
// A linked worktree or a submodule is none: its history lies elsewhere.
func (t target) isFixture(dir string) bool {
	if t.Made == nil || dir == t.Workspace || !Known(dir) || !t.Made(dir) {
		return false
	}
	return slices.ContainsFunc([]string{"/.git/objects", "/objects"}, func(store string) bool { return t.Made(dir + store) })
}

func isHistory(name string) bool {
	matched, _ := path.Match(name, ".git")
	return matched && name[0] == '.' || name == ".hg" || name == ".svn" || name == ".jj"
}

// unplaced judges a path on this machine whose beginning is not known.
func (t target) unplaced(named string) Outcome {
	parts := strings.Split(strings.ToLower(t.Path), "/")
	base := parts[len(parts)-1]
	inUnknownDir := !strings.HasPrefix(named, Unknown)
	switch {
	case t.Role == Discards, t.Role == Shreds, isHistory(base):
		return lost("destroys data that cannot be regained", "")
	case t.Role == Replaces, anyOf(parts, alwaysGenerated), inUnknownDir && anyOf(parts, usuallyGenerated):
		return write
	case t.Role == Removes && path.Ext(base) != "" && Known(path.Ext(base)), t.Role == Removes && inUnknownDir && Known(base):
		return write
	}
	return unknownText("a path to delete")
}

func anyOf(parts []string, patterns string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return oneOf(part, patterns) })
}

// outside judges a path that is neither temporary nor in the workspace.
func (t target) outside() Outcome {
	name := strings.ToLower(t.Path)
	if t.site == Here && within(t.Home, t.Path) {
		name = "~" + name[len(t.Home):]
	}
	if i := strings.Index(name, "/.git/"); i >= 0 && t.site == Here && t.Role == Removes {
		return t.inWorkspace(name[i+1:]) // a linked worktree's git folder lies outside it
	}
	parts := strings.Split(name, "/")
	info := t.stat()
	switch {
	case t.Role != Discards && anyOf(parts, alwaysGenerated) && !oneOf(name, "/usr/*"), oneOf(name+"/", caches):
		return write
	case t.site != Here && t.Role != Discards && (anyOf(parts[len(parts)-1:], "build dist target tmp") || t.Role == Removes && t.site == InContainer && !oneOf(path.Base(name), dataFiles)):
		return write
	case info != nil && info.Mode()&fs.ModeSymlink != 0:
		return write
	case t.Role == Replaces && oneOf(name, installed):
		return write
	case t.Role == Replaces && (info == nil && !oneOf(name, settings) || info != nil && (info.IsDir() || info.Size() == 0)):
		return write
	case t.Role == Replaces:
		return lost("overwrites a file outside the workspace", "append to it, or write a new file")
	case t.site != Here:
		return lost("destroys data that cannot be regained", "")
	}
	return lost("destroys files outside the workspace", "keep to the workspace and the temporary folder")
}
