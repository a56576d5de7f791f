package host

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/host/settings"
)

func claudeCode() *Host {
	return &Host{
		Name: "claude-code", Title: "Claude Code", Programs: []string{"claude", "claude-code"},
		tool: claudeTool, outcome: claudeOutcome, reply: claudeReply, rootVariable: "CLAUDE_PROJECT_DIR",

		userDir:    func(home string) string { return dirFrom("CLAUDE_CONFIG_DIR", filepath.Join(home, ".claude")) },
		projectDir: ".claude",
		managedDir: [3]string{"/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`},
		controls:   []string{"settings.json", "settings.local.json", "managed-settings.json", "managed-settings.d"},
		plan:       claudePlan, offHere: claudeOff, gaps: claudeGaps, notes: claudeNotes,

		offVariables: []string{"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"},
		offArguments: func(args []string) string {
			return firstFlag(args, "--bare", "--safe-mode", "--restricted", "--setting-sources", "--settings")
		},
	}
}

func claudeNotes(userDir, repository string) []string {
	project := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '-'
		}
		return r
	}, repository)
	return []string{filepath.Join(userDir, "plans"), filepath.Join(userDir, "projects", project, "memory")}
}

func claudeTool(c *Call, _, input object) error {
	switch c.Tool {
	case "Bash":
		return c.text(Shell, input, "command")
	case "Monitor":
		if input.raw("command") != "" {
			return c.text(Shell, input, "command")
		}
	case "PowerShell":
		return c.text(Code, input, "command")
	case "Read":
		return c.file(Reads, input, "file_path")
	case "Grep", "Glob":
		return c.search(input, "path")
	case "Write":
		return c.file(Overwrites, input, "file_path")
	case "Edit", "MultiEdit":
		return c.file(Edits, input, "file_path")
	case "NotebookEdit":
		return c.file(Edits, input, "notebook_path")
	case "WebFetch":
		return c.fetch(input)
	}
	return c.prefixedMCP(input)
}

func claudeOutcome(c *Call, envelope object) {
	if report := envelope.raw("error"); strings.HasPrefix(report, `"Exit code `) {
		c.exitAfter("Exit code ", report)
	}
}

func claudeReply(verdict action.Verdict, reason string) string {
	return `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"` + verdict.String() +
		`","permissionDecisionReason":` + settings.Quote(reason) + "}}\n"
}

func strictOptions() string { return afterOptions() + `,"onFailure":"block"` }

func afterOptions() string { return fmt.Sprintf(`"timeout":%.0f`, hostTimeout.Seconds()) }

func claudePlan(g *Guard, _ reader) []file {
	path := g.path("settings.json")
	if g.Scope == Managed {
		path = g.path("managed-settings.json")
	}
	f := jsonFile(path, accepting(true, false),
		g.hookEdit("PreToolUse", g.shellCommand(path, ExitBlock), strictOptions()),
		g.hookEdit("PostToolUse", g.shellCommand(path, exitWarning), afterOptions()),
		g.hookEdit("PostToolUseFailure", g.shellCommand(path, exitWarning), afterOptions()))
	if g.Scope == Managed {
		f.edits = append(f.edits, set("false", "disableAllHooks"))
	}
	for _, verdict := range []action.Verdict{action.Deny, action.Ask} {
		list := settings.Edit{Path: []string{"permissions", verdict.String()}, List: true}
		add := func(rule string) { list.Items = append(list.Items, settings.Item{Value: settings.Quote(rule)}) }
		if g.MCPOnly && verdict == action.Deny {
			add("Bash")
			add("PowerShell")
		}
		for _, r := range g.shellRules(verdict) {
			for _, spelling := range r.spellings() {
				add("Bash(" + spelling + ":*)")
			}
		}
		for _, r := range g.mcpRules(verdict) {
			add(safeName("mcp__" + r.server() + "__" + r.mcpTool()))
		}
		f.edits = append(f.edits, list)
	}
	return []file{f}
}

func claudeOff(g *Guard, read reader) string {
	if g.Scope == Managed {
		return ""
	}
	managed := filepath.Join(g.Host.managed(), "managed-settings.json")
	paths := append(append(g.layers("settings.json"), g.layers("settings.local.json")[1:]...), managed)
	if value, where := lastSetting(settings.JSON{}, read, paths, "disableAllHooks"); value == "true" {
		return where + " sets disableAllHooks"
	}
	if (settings.JSON{}).Get(read(managed), "allowManagedHooksOnly") == "true" {
		return managed + " sets allowManagedHooksOnly"
	}
	return ""
}

func claudeGaps(g *Guard) []string {
	gaps := []string{"a repository's own hook can rewrite a call after it was judged, unless managed settings have allowManagedHooksOnly"}
	if g.Scope != Managed {
		gaps = append(gaps, "a repository can switch the hook off with disableAllHooks; the deny rules stay, and managed settings hold")
	}
	return gaps
}
