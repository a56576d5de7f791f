package broker

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/policy"
)

const (
	minScrubbed = 6       // a shorter value would match ordinary output
	maxScrubbed = 256     // values, for one tool
	maxFile     = 1 << 20 // of a credential file that is searched for values
)

// secretValues returns what is to be hidden in a tool's output.
func secretValues(tool policy.Tool, getenv func(string) string) (values []string) {
	for _, name := range tool.Env {
		value := getenv(name)
		if u, err := url.Parse(value); err == nil && u.User != nil {
			password, _ := u.User.Password()
			values = append(values, password)
		}
		if !isSetting(name) {
			values = append(values, value)
		}
	}
	for _, file := range tool.Files {
		_ = filepath.WalkDir(file.Resolved, func(path string, entry fs.DirEntry, err error) error {
			if len(values) > maxScrubbed {
				return fs.SkipAll
			}
			if err != nil || !entry.Type().IsRegular() {
				return nil
			}
			if info, err := entry.Info(); err == nil && info.Size() <= maxFile {
				text, _ := os.ReadFile(path)
				values = append(values, valuesIn(entry.Name(), string(text))...)
			}
			return nil
		})
	}
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) < minScrubbed })
	return values[:min(len(values), maxScrubbed)]
}

// isSetting reports whether a variable's name says that it is no secret. A tool prints such values all the time.
func isSetting(name string) bool {
	return slices.ContainsFunc(strings.Fields("HOST PORT USER USERNAME EMAIL DATABASE REGION PROFILE MODE REPO BASE_URL API_URL CONFIG FILE DIR"),
		func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// valuesIn finds the likely secrets in a file of settings: what follows a word
// such as "token", a long word alone on its line, and the passwords of a .pgpass.
func valuesIn(name, text string) (values []string) {
	const longWord = 16
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n:=,\"'{}", r) })
		if fields := strings.SplitN(strings.TrimRight(line, "\r\n"), ":", 5); len(fields) == 5 && strings.Contains(name, "pgpass") {
			values = append(values, fields[4], strings.NewReplacer(`\\`, `\`, `\:`, `:`).Replace(fields[4]))
		} else if len(words) == 1 && len(words[0]) >= longWord && !strings.HasSuffix(strings.TrimSpace(line), ":") {
			values = append(values, words[0])
		}
		for i := 1; i < len(words); i++ {
			key := strings.ToLower(words[i-1])
			if slices.ContainsFunc([]string{"token", "pass", "secret", "key"}, func(part string) bool { return strings.Contains(key, part) }) && key[0] != '-' {
				values = append(values, words[i])
			}
		}
	}
	return values
}

// objectToPaths refuses an argument that leads to one of the tool's files, or
// to a folder above one: many tools will print or upload any file that they are given.
func objectToPaths(tool policy.Tool, result catalog.Result, dir, workspace string) *objection {
	if len(tool.Files) == 0 {
		return nil
	}
	var args []string
	if len(result.Runs) == 0 { // or the operands are a command for another machine
		args = slices.Clone(result.Action.Command.Operands)
	}
	for _, flag := range result.Action.Command.Flags {
		args = append(args, flag.Value)
	}
	for _, arg := range args {
		for word := range strings.FieldsFuncSeq(arg, func(r rune) bool { return strings.ContainsRune("=,@:#\"'\n", r) }) {
			path := word
			if rest, ok := strings.CutPrefix(word, "~/"); ok {
				path = filepath.Join(os.Getenv("HOME"), rest)
			} else if !filepath.IsAbs(word) {
				path = filepath.Join(dir, word)
			}
			// Outside the workspace there are links, so ".." is not where it seems.
			inside, _ := filepath.Rel(workspace, dir)
			climbs := slices.Contains(strings.Split(word, "/"), "..") && (filepath.IsAbs(word) || !filepath.IsLocal(inside+"/"+word))
			if climbs || !operator.Within(workspace, filepath.Clean(path)) && slices.ContainsFunc(tool.Files, func(file policy.ToolFile) bool {
				return onSameLine(path, file.Path) || onSameLine(path, file.Resolved)
			}) {
				return &objection{"names a path that could lead to the credential", "send the content on stdin, or name a file in the workspace"}
			}
		}
	}
	return nil
}

// onSameLine reports whether a pattern could name path, a folder above it or a file beneath it.
func onSameLine(pattern, path string) bool {
	split := func(path string) []string {
		return strings.FieldsFunc(filepath.Clean(path), func(r rune) bool { return r == '/' })
	}
	patterns, names := split(pattern), split(path)
	for i := range min(len(patterns), len(names)) {
		if matched, _ := filepath.Match(patterns[i], names[i]); !matched && patterns[i] != names[i] {
			return false
		}
	}
	return true
}
