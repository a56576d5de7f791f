package shell

import (
	"slices"
	"strings"

	"linde.example/linde/internal/action"
)

// steer judges an assignment by what it can do to later commands. Outside a
// short list it is not a read, and a variable that holds a command is followed.
func (in *interp) steer(name string, b binding, w world, s streams) {
	if harmless(name) || !b.exported && ownVariable(name) {
		return
	}
	in.note(name+"=", action.Write, "sets a variable that later commands may obey")
	if slices.Contains(in.expanding, name) {
		return
	}
	in.expanding = append(in.expanding, name)
	defer func() { in.expanding = in.expanding[:len(in.expanding)-1] }()
	switch value := b.items[0]; {
	case holdsCommand(name) && (b.exported || name != "EDITOR" && name != "PAGER" || exact(value)):
		in.script(strings.TrimLeft(value, "|!"), w, streams{})
	case name == "BASH_ENV":
		in.subscript("[" + value)
		in.scriptFile("shell", value, w, s)
	case len(name) == 3 && strings.HasPrefix(name, "PS"):
		in.subscript("[" + value)
	case name == "BASH_ALIASES" || name == "BASH_CMDS":
		in.opaque(name+"=", "changes what a command's name means")
	}
}

func harmless(name string) bool {
	switch name {
	case "LANG", "LANGUAGE", "TZ", "TERM", "COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CI", "IFS", "REPLY", "OPTARG":
		return true
	}
	return strings.HasPrefix(name, "LC_")
}

// ownVariable reports whether name is of the kind that only the script itself reads.
func ownVariable(name string) bool {
	switch name {
	case "path", "fpath", "cdpath": // zsh ties these to PATH and its kin
		return false
	}
	return name == strings.ToLower(name) && !strings.HasSuffix(name, "_proxy") && !strings.HasPrefix(name, "npm_")
}

func holdsCommand(name string) bool {
	switch name {
	case "EDITOR", "VISUAL", "PAGER", "MANPAGER", "BROWSER", "PROMPT_COMMAND", "LESSOPEN", "LESSCLOSE", "RSYNC_RSH",
		"GIT_SSH", "GIT_SSH_COMMAND", "GIT_EXTERNAL_DIFF", "GIT_PROXY_COMMAND", "KUBECTL_EXTERNAL_DIFF":
		return true
	}
	return strings.HasSuffix(name, "_PAGER") || strings.HasSuffix(name, "_EDITOR") || strings.HasSuffix(name, "_ASKPASS")
}
