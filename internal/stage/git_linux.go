package stage

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"linde.example/linde/internal/display"
)

const (
	maxCommitsShown = 200
	maxLostShown    = 3
	shortID         = 10
)

// A Git runs git in a sandbox, on a read-only view of the real workspace. If
// objects is set, that folder is a further object store. It returns git's output.
type Git func(objects, input string, args ...string) (string, error)

// addHistory adds the moved refs, the commits that they bring, and those that they lose.
func (s *Stage) addHistory(r *Report, git Git, changes []change) {
	w := s.workspace
	if w.GitDir == "" {
		return
	}
	if !s.remains(w.GitDir + "/HEAD") {
		r.Warnings = append(r.Warnings, s.gitRemoved())
		return
	}
	var moves []move
	for _, c := range changes {
		if c.move != nil {
			moves = append(moves, *c.move)
		} else if c.path == w.GitDir+"/HEAD" {
			moves = append(moves, move{name: "HEAD", from: readRef(c.path), to: readRef(s.upper(c.path))})
		}
	}
	if moves == nil {
		return
	}
	outside, _, _ := readRefs(w.CommonDir)
	before := map[string]string{"HEAD": readRef(w.GitDir + "/HEAD")}
	for name, ref := range outside {
		before[name] = string(ref.Value)
	}
	after := maps.Clone(before)
	var tips []string
	for _, m := range moves {
		r.Refs = append(r.Refs, Ref{Name: m.name, From: abbreviate(m.from), To: abbreviate(m.to)})
		after[m.name], tips = m.to, append(tips, m.to)
	}
	var err error
	if r.Commits, err = s.commits(git, tips, before); err != nil {
		r.Warnings = append(r.Warnings, Warning{"unknown", "history", "git cannot read the staged commits: " + err.Error()})
		return
	}
	for _, m := range moves {
		lost, err := s.commits(git, []string{m.from}, after)
		if err != nil {
			r.Warnings = append(r.Warnings, Warning{"unknown", m.name, "git cannot tell whether commits are lost: " + err.Error()})
		} else if len(lost) > 0 {
			r.Warnings = append(r.Warnings, lostHistory(m.name, lost))
		}
	}
}

func lostHistory(name string, lost []Commit) Warning {
	var first []string
	for _, c := range lost[:min(len(lost), maxLostShown)] {
		first = append(first, c.ID+" "+c.Subject)
	}
	count := display.Count(len(lost), "commit")
	if len(lost) == maxCommitsShown {
		count += " or more"
	}
	return Warning{"lost history", name, "no ref would reach " + count + ": " + strings.Join(first, "; ")}
}

func abbreviate(value string) string {
	if isObjectID(value) {
		return value[:shortID]
	}
	return strings.TrimPrefix(value, "ref: ")
}

// commits lists those that tips reach and none of the others' values do.
func (s *Stage) commits(git Git, tips []string, others map[string]string) (commits []Commit, err error) {
	if tips = slices.DeleteFunc(tips, func(tip string) bool { return !isObjectID(tip) }); len(tips) == 0 {
		return nil, nil
	}
	for _, id := range others {
		if isObjectID(id) {
			tips = append(tips, "^"+id)
		}
	}
	objects := s.upper(s.workspace.CommonDir + "/objects")
	if n, _ := lstat(objects); !n.isDir() {
		objects = ""
	}
	// A commit graph in the stage could say anything.
	out, err := git(objects, strings.Join(tips, "\n")+"\n", "--no-replace-objects", "-c", "core.commitGraph=false", "-c", "core.multiPackIndex=false",
		"rev-list", "--stdin", "--pretty=oneline", "--max-count="+strconv.Itoa(maxCommitsShown))
	for line := range strings.Lines(out) {
		if id, subject, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); isObjectID(id) {
			commits = append(commits, Commit{ID: abbreviate(id), Subject: subject})
		}
	}
	return commits, err
}

// ignored gives, for each path that git ignores, the name under which it is
// summarized. The rules are the real workspace's, so a task cannot hide a file
// by writing one. If git fails, every file is listed.
func (s *Stage) ignored(git Git, changes []change) map[string]string {
	if s.workspace.GitDir == "" {
		return nil
	}
	asked := map[string]bool{}
	var names []string
	var input strings.Builder
	for _, c := range changes {
		if c.git || c.old.isLink() && c.new.isDir() {
			continue
		}
		names = append(names, s.name(c.path))
		for name := s.name(c.path); name != "." && !asked[name]; name = filepath.Dir(name) {
			asked[name] = true
			input.WriteString("./" + name + "\x00")
		}
	}
	if names == nil {
		return nil
	}
	out, _ := git("", input.String(), "check-ignore", "--no-index", "--stdin", "-z")
	matched := map[string]bool{}
	for name := range strings.SplitSeq(out, "\x00") {
		matched[strings.TrimPrefix(name, "./")] = true
	}
	staged := s.openIndex(s.upper(s.indexPath()))
	defer staged.Close()
	was, is := s.workspace.Index().Among(names), staged.Among(names)
	ignored := map[string]string{}
	for _, name := range names {
		if !matched[name] || was[name] || is[name] {
			continue
		}
		top := name
		for matched[filepath.Dir(top)] {
			top = filepath.Dir(top)
		}
		if dir := filepath.Dir(top); dir != "." && !exists(s.workspace.Root+"/"+dir) {
			top = dir // git cannot tell that a missing name is a folder, and so does not match "build/" to it
		}
		ignored[s.workspace.Root+"/"+name] = top
	}
	return ignored
}
