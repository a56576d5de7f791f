package agent

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"linde.example/linde/internal/view"
)

const secretWord = `[\w-]*(?:token|secret|password|passwd|key|auth|credentials?)`

var (
	// inText finds a secret in a command, an argument or a URL. Its groups hold what stays.
	inText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(\b` + secretWord + `["']?(?:=|: ?)["']?|--` + secretWord + ` ["']?|\b(?:bearer|basic) )[\w.~+/=@!%-]{8,}` +
			`|(?-i:\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w.-]{12,})`)
	})
	longRun = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9]{20,}`) })
)

// clean makes settings of the operator's fit for a task, and notes the programs that they name.
func (l *Launch) clean(n *node) *node {
	// A hook from `linde guard` is for use outside.
	for _, event := range n.get("hooks").all() {
		event.drop(func(group *node) bool { return strings.Contains(group.json(), "the hook of linde is missing") })
	}
	l.scrub(n, false)
	return n
}

// scrub takes out what looks like a secret, by its name or its shape. It is a guard rail.
func (l *Launch) scrub(n *node, inServer bool) {
	section := strings.ToLower(n.key)
	inServer = inServer || slices.Contains([]string{"mcp", "mcpservers", "mcp_servers"}, section)
	previous := ""
	n.drop(func(item *node) bool {
		if item.kind != '"' {
			l.scrub(item, inServer)
			return false
		}
		name := strings.ToLower(item.key)
		if n.kind == '[' && strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") {
			name = strings.ToLower(previous)
		}
		previous = item.value
		if isSecret(section, name, item.value) || inServer && isRandom(item.value) {
			item.value = ""
			return n.kind == '{' // an argument keeps its place
		}
		item.value = inText().ReplaceAllString(view.WithoutUserinfo(item.value), "$1")
		if section == "command" || section == "args" || name == "command" {
			l.noteProgram(item.value, name == "command" || item == n.items[0] && section == "command")
		}
		return false
	})
}

func isSecret(section, name, value string) bool {
	switch {
	case isReference(value), slices.Contains([]string{"allow", "ask", "deny"}, value):
		return false
	case strings.HasSuffix(name, "env_key"), strings.HasSuffix(name, "env_var"), section == "env_http_headers":
		return false // these name a variable
	case strings.HasSuffix(section, "headers"), strings.HasSuffix(name, "headers"):
		return true
	}
	return view.SecretName(name) || (section == "env" || section == "environment" || section == "set") && isRandom(value)
}

// isReference is true of "${TOKEN}" and "Bearer {env:TOKEN}", which a task token can fill.
func isReference(value string) bool {
	value = strings.TrimPrefix(value, "Bearer ")
	if name, ok := strings.CutPrefix(value, "{env:"); ok {
		value = "$" + name
	}
	name, ok := strings.CutPrefix(value, "$")
	return ok && strings.Trim(name, "{}_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

func isRandom(value string) bool {
	return len(value) >= 20 && !filepath.IsAbs(value) &&
		slices.ContainsFunc(longRun().FindAllString(value, -1), func(run string) bool { return strings.ContainsAny(run, "0123456789") })
}

// noteProgram finds the program and the scripts of a command. A folder or a data file needs a grant.
func (l *Launch) noteProgram(command string, first bool) {
	for i, word := range strings.Fields(command) {
		word = strings.Trim(word, `"'`)
		for _, home := range []string{"~/", "$HOME/", "${HOME}/"} {
			if rest, ok := strings.CutPrefix(word, home); ok {
				word = l.home(rest)
			}
		}
		isScript := slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".py", ".sh", ".rb", ".jar"}, filepath.Ext(word))
		if filepath.IsAbs(word) && (isScript || first && i == 0) {
			l.Programs = append(l.Programs, word)
		}
	}
}
