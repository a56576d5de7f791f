package scan

import (
	"cmp"
	"path"
	"strings"
)

// A hook is a file that a package manager or a build tool acts on. These are
// project code, which a task may edit, so they are neither watched nor pinned.
type hook struct {
	kind    Kind
	message string

	// With neither of these, the file itself is the code.
	settings func(keys []string) bool
	lines    string // the names, one of which begins each line that matters
}

// installHook is a switch because it sees every file of the tree.
func installHook(folder, name string) (hook, bool) {
	switch name {
	case "package.json":
		return hook{message: "runs scripts when packages are installed", settings: under("scripts",
			"preinstall install postinstall prepublish preprepare prepare postprepare dependencies pnpm:devPreinstall")}, true
	case "composer.json":
		return hook{message: "runs scripts when Composer installs", settings: func(keys []string) bool {
			return len(keys) == 2 && keys[0] == "scripts" && (strings.HasPrefix(keys[1], "pre-") || strings.HasPrefix(keys[1], "post-") || oneOf(keys[1], "init command"))
		}}, true
	case "pyproject.toml":
		return hook{message: "brings its own build backend, which pip runs", settings: under("build-system", "backend-path")}, true
	case "Cargo.toml":
		return hook{message: "names code that Cargo runs when it builds or checks", settings: func(keys []string) bool {
			return under("package", "build")(keys) || under("lib", "proc-macro")(keys)
		}}, true
	case "setup.py", "hatch_build.py", "pdm_build.py":
		return hook{message: "runs when pip installs the project"}, true
	case "build.rs":
		return hook{message: "runs when Cargo builds or checks the crate"}, true
	case "binding.gyp", ".pnpmfile.cjs", ".pnpmfile.mjs":
		return hook{message: "runs when packages are installed"}, true
	case "Gemfile", "extconf.rb", "Podfile", "Brewfile":
		return hook{message: "is Ruby, and runs when packages are installed"}, true
	case "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts":
		return hook{message: "runs when Gradle or an editor loads the project"}, true
	case ".npmrc":
		return hook{message: "chooses what npm runs or fetches", lines: "script-shell shell git node-options node-gyp onload-script pnpmfile global-pnpmfile registry"}, true
	case ".yarnrc", ".yarnrc.yml":
		return hook{message: "chooses the code that yarn runs", lines: "yarn-path yarnPath plugins"}, true
	case "mise.toml", ".mise.toml":
		return hook{kind: Config, message: "can make mise run code when you enter the folder", settings: func(keys []string) bool { return oneOf(keys[0], "hooks env") }}, true
	case ".env":
		return hook{kind: Config, message: "sets variables for Gemini CLI and other programs that start here"}, true
	case "lefthook.yml", "lefthook.yaml", ".lefthook.yml":
		return hook{kind: GitHook, message: "becomes git hooks once they are installed"}, true
	}
	switch path.Base(folder) {
	case ".husky", ".githooks":
		return hook{kind: GitHook, message: "becomes a git hook once hooks are installed"}, !strings.Contains(name, ".")
	case ".cargo":
		return hook{message: "chooses the programs that Cargo runs", settings: func(keys []string) bool {
			return oneOf(keys[len(keys)-1], "rustc rustc-wrapper rustc-workspace-wrapper rustdoc runner linker credential-provider")
		}}, name == "config.toml"
	}
	return hook{}, false
}

func under(table, names string) func([]string) bool {
	return func(keys []string) bool { return len(keys) == 2 && keys[0] == table && oneOf(keys[1], names) }
}

func (s *scanner) install(name string, h hook) {
	// An untracked .env is the operator's, and is masked.
	if path.Base(name) == ".env" && !s.Workspace.Tracked(name) || !s.first(name) {
		return
	}
	f := Finding{Kind: cmp.Or(h.kind, InstallScript), Level: Warning, Path: name, Message: h.message}
	content, err := s.Workspace.ReadFile(name)
	s.bytes += len(content)
	s.hidden(name, content)
	switch {
	case err != nil:
		s.unread(name, err)
		return
	case h.settings != nil:
		f.Details, f.Line = settingsOf(name, content, h.settings)
	case h.lines != "":
		f.Details = linesOf(string(content), h.lines)
	default:
		s.add(f)
	}
	if f.Details != nil {
		s.add(f)
	}
}

func linesOf(text, names string) (lines []string) {
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t=:\"'", r) })
		if len(words) > 0 && oneOf(words[0], names) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}
