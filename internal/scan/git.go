package scan

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"linde.example/linde/internal/gitconfig"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/receipt"
	"linde.example/linde/internal/workspace"
)

// repository examines the workspace's own git folder.
func (s *scanner) repository() {
	w := s.Workspace
	if w.Unfollowed != nil {
		s.add(Finding{Kind: GitConfig, Level: Error, Path: ".git", Message: "is not believed: " + w.Unfollowed.Error()})
	}
	if w.GitDir == "" {
		return
	}
	url, _ := gitconfig.Get(s.gitDir(w.CommonDir, w.Root), "remote.origin.url")
	s.report.Origin = withoutCredentials(url)
	if w.GitDir != w.CommonDir {
		s.gitConfig(w.GitDir+"/config.worktree", w.Root)
	}
}

// withoutCredentials also takes git's short form, user@host:path.
func withoutCredentials(url string) string {
	if strings.Contains(url, "://") {
		return receipt.Redact(strings.ReplaceAll(url, " ", "%20"))
	}
	if at := strings.LastIndexByte(url, '@'); at >= 0 && url[:at] != "git" && strings.Contains(url[at:], ":") {
		return url[at+1:]
	}
	return url
}

func (s *scanner) nestedRepository(folder string) {
	top := filepath.Join(s.Workspace.Root, folder)
	if gitDir := workspace.Pointee(top); s.inReach(gitDir) {
		s.gitDir(gitDir, top)
	} else if gitDir != "" {
		s.add(Finding{Kind: GitConfig, Level: Warning, Path: folder + "/.git", Message: "points out of the workspace, to " + gitDir})
	}
}

// inReach reports whether a resolved path belongs to the repository.
func (s *scanner) inReach(path string) bool { return s.area(path) != "" }

func (s *scanner) area(path string) string {
	for _, dir := range []string{s.Workspace.Root, s.Workspace.CommonDir} {
		if operator.Within(dir, path) {
			return dir
		}
	}
	return ""
}

// follow resolves a path that git would use. One that leads out is a finding, and is not read.
func (s *scanner) follow(path string) (resolved string, ok bool) {
	if _, err := os.Lstat(path); err != nil {
		return "", false
	}
	if resolved = operator.Follow(path); !s.inReach(resolved) {
		s.add(Finding{Kind: LinkOut, Level: Warning, Path: s.relative(path), Message: "is used by git and leads out of the workspace, to " + resolved})
		return "", false
	}
	return resolved, s.first("git:" + resolved)
}

// gitDir examines a git folder whose hooks run in top, and returns its settings.
func (s *scanner) gitDir(dir, top string) []gitconfig.Entry {
	entries := s.gitConfig(dir+"/config", top)
	s.gitConfig(dir+"/config.worktree", top)
	s.gitHooks(dir + "/hooks")
	if _, err := os.Lstat(dir + "/commondir"); err == nil && filepath.Base(filepath.Dir(dir)) != "worktrees" {
		s.add(Finding{Kind: GitConfig, Level: Error, Path: s.relative(dir + "/commondir"), Message: "makes git take its config and hooks from another folder"})
	}
	// A submodule that is not checked out keeps its hooks for when it is.
	if modules, ok := s.follow(dir + "/modules"); ok {
		workspace.Walk(modules, func(dir string) []string {
			if workspace.IsGitDir(dir) {
				s.gitDir(dir, dir)
				return nil
			}
			listing, _ := os.ReadDir(dir) // git could not list it either
			folder := workspace.Sift(listing)
			return append(folder.Subfolders, folder.Dependencies...)
		})
	}
	return entries
}

func (s *scanner) gitHooks(dir string) {
	resolved, ok := s.follow(dir)
	if !ok {
		return
	}
	entries, err := os.ReadDir(resolved)
	if errors.Is(err, fs.ErrPermission) {
		s.unread(s.relative(dir), err)
	}
	for _, entry := range entries {
		// No hook's name has a dot, as the samples' do.
		if name := s.relative(filepath.Join(dir, entry.Name())); !entry.IsDir() && !strings.Contains(entry.Name(), ".") && s.first(name) {
			s.add(Finding{Kind: GitHook, Level: Warning, Path: name, Message: "is run by git"})
		}
	}
}

func (s *scanner) gitConfig(file, top string) []gitconfig.Entry {
	resolved, ok := s.follow(file)
	if !ok {
		return nil
	}
	name := s.relative(file)
	entries, err := s.readGitConfig(resolved)
	if err != nil {
		s.unread(name, err)
	}
	var running, other []string
	for _, e := range entries {
		switch {
		case e.Harmless():
		case !runsProgram(e):
			other = append(other, e.Name()) // its value may be a credential, as http.extraHeader is in CI
		case e.Section == "credential":
			running = append(running, e.Name())
		default:
			running = append(running, e.Name()+" = "+e.Value)
		}
		if e.Name() == "core.hookspath" {
			s.reach(top, e.Value, s.gitHooks)
		} else if e.Key == "path" && (e.Section == "include" || e.Section == "includeif") {
			s.reach(filepath.Dir(file), e.Value, func(included string) { s.gitConfig(included, top) })
		}
	}
	if running != nil {
		s.add(Finding{Kind: GitConfig, Level: Warning, Path: name, Message: "makes git run programs", Details: running})
	}
	if other != nil {
		s.add(Finding{Kind: GitConfig, Path: name, Message: "has settings that are not known to be harmless", Details: other})
	}
	return entries
}

// reach visits the path that a setting names, if the repository holds it.
func (s *scanner) reach(dir, path string, visit func(string)) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if path = filepath.Clean(path); s.inReach(path) {
		visit(path)
	}
}

func (s *scanner) readGitConfig(resolved string) ([]gitconfig.Entry, error) {
	root, err := os.OpenRoot(s.area(resolved))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	content, err := workspace.ReadIn(root, "."+strings.TrimPrefix(resolved, root.Name()))
	if s.bytes += len(content); err != nil {
		return nil, err
	}
	return gitconfig.Parse(content)
}

// runsProgram picks, from the settings that are not harmless, those known to name one.
func runsProgram(e gitconfig.Entry) bool {
	switch {
	case e.Key == "fsmonitor":
		return !e.Bare && !oneOf(e.Value, "true false")
	case e.Section == "alias":
		return strings.HasPrefix(e.Value, "!")
	}
	return e.Section == "pager" || strings.HasSuffix(e.Key, "command") || strings.HasSuffix(e.Key, "cmd") ||
		oneOf(e.Section, "remote submodule") && oneOf(e.Key, "url pushurl update vcs") || e.Section == "protocol" && e.Key == "allow" ||
		oneOf(e.Section, "difftool mergetool browser man") && e.Key == "path" ||
		oneOf(e.Key, `hookspath pager editor askpass gitproxy external textconv driver clean smudge process program helper
			uploadpack receivepack packobjectshook difffilter`)
}
