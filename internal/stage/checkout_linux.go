package stage

import (
	"slices"
	"strings"
)

// commitAt returns the id that a HEAD with this value leads to.
func (r refs) commitAt(head string) string {
	if name, symbolic := strings.CutPrefix(head, "ref: "); symbolic {
		return string(r[name].Value)
	}
	return head
}

// followHead notes the operator's HEAD, until the stage has a checkout of its own.
func (s *Stage) followHead() {
	head := s.workspace.GitDir + "/HEAD"
	if s.workspace.GitDir != "" && (s.record.Head == "" || !exists(s.upper(head)) && !exists(s.upper(s.indexPath()))) {
		s.record.Head = text(readRef(head))
	}
}

// checkCheckouts adds the conflicts in which no file or ref was changed on both
// sides, but an index would end up under another commit than the one it was made on.
// The next commit there would take back the difference, unnoticed.
func (s *Stage) checkCheckouts(changes []change, all sides) {
	w := s.workspace
	find := func(path string) int { return slices.IndexFunc(changes, func(c change) bool { return c.path == path }) }
	mark := func(i int, conflict string) {
		if i >= 0 && changes[i].conflict == "" {
			changes[i].conflict = conflict
		}
	}
	branchOf := func(head string) int { return find(w.CommonDir + "/" + strings.TrimPrefix(head, "ref: ")) }

	outsideHead := readRef(w.GitDir + "/HEAD")
	stagedHead, finalHead := string(s.record.Head), outsideHead
	index, head := find(s.indexPath()), find(w.GitDir+"/HEAD")
	if head >= 0 {
		finalHead = readRef(s.upper(w.GitDir + "/HEAD"))
		stagedHead = finalHead
	}
	branch, final := branchOf(finalHead), all.outside.commitAt(finalHead)
	if branch >= 0 {
		final = all.staged.commitAt(finalHead)
	}
	outside := all.outside.commitAt(outsideHead)
	asStaged, stayed := final == all.staged.commitAt(stagedHead), outside == all.base.commitAt(string(s.record.Head))
	const moved = "does not fit the commit that was checked out outside the stage"
	switch {
	case index >= 0 && !asStaged:
		mark(index, moved)
	case index >= 0 || final == outside || asStaged && stayed:
	case head >= 0:
		mark(head, moved)
	default:
		mark(branch, moved)
	}

	others := []string{w.CommonDir}
	names, _ := list(w.CommonDir + "/worktrees")
	for _, name := range names {
		others = append(others, w.CommonDir+"/worktrees/"+name)
	}
	for _, dir := range others {
		if value := readRef(dir + "/HEAD"); value != "" && dir != w.GitDir && exists(dir+"/index") && find(dir+"/index") < 0 && find(dir+"/HEAD") < 0 {
			mark(branchOf(value), "is checked out in another worktree")
		}
	}
}
