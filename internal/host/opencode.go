package host

import (
	_ "embed"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/host/settings"
	"linde.example/linde/internal/operator"
)

const openCodeName = "opencode"

//go:embed opencode.js
var openCodePlugin string

func openCode() *Host {
	return &Host{
		Name: openCodeName, Title: "OpenCode", Programs: []string{"opencode", "opencode-ai"},
		tool: openCodeTool, outcome: openCodeOutcome,

		userDir: func(home string) string {
			return filepath.Join(operator.XDG("XDG_CONFIG_HOME", home, ".config"), "opencode")
		},
		projectDir: ".opencode",
		managedDir: [3]string{"/etc/opencode", "/Library/Application Support/opencode", `C:\ProgramData\opencode`},
		controls:   []string{"opencode.json", "opencode.jsonc", "plugins", "plugin"},
		beside:     []string{"opencode.json", "opencode.jsonc"},
		plan:       openCodePlan, offHere: func(*Guard, reader) string { return "" }, gaps: openCodeGaps,

		offVariables: []string{"XDG_CONFIG_HOME", "OPENCODE_PURE", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT",
			"OPENCODE_PERMISSION", "OPENCODE_DISABLE_PROJECT_CONFIG"},
		offArguments: func(args []string) string { return firstFlag(args, "--pure") },
	}
}

func openCodeTool(c *Call, _, input object) error {
	switch c.Tool {
	case "bash":
		return c.shell(input, "workdir")
	case "read":
		return c.file(Reads, input, "filePath")
	case "grep", "glob", "list":
		return c.search(input, "path")
	case "write":
		return c.file(Overwrites, input, "filePath")
	case "edit", "multiedit":
		return c.file(Edits, input, "filePath")
	case "apply_patch", "patch":
		return c.patch(input, "patchText")
	case "webfetch":
		return c.fetch(input)
	case "plan_enter", "plan_exit":
		return nil
	}
	if strings.Contains(c.Tool, "_") {
		return c.mcp("", c.Tool, input)
	}
	return nil
}

func openCodeOutcome(c *Call, envelope object) {
	c.Failed = envelope.raw("failed") == "true"
	c.exitAfter("", envelope.raw("exit"))
}

// OpenCodePlugin returns a plugin that puts each call to a hook, and blocks with missing if that does not answer.
func OpenCodePlugin(hook []string, missing string) string {
	return "const command = " + settings.QuoteList(hook) + "\n" +
		"const missing = " + settings.Quote(missing) + "\n" +
		"const timeout = " + strconv.FormatInt(hostTimeout.Milliseconds(), 10) + "\n" + openCodePlugin
}

func openCodePlan(g *Guard, read reader) []file {
	plugin := file{path: g.path("plugins/" + g.Owner + ".js")}
	plugin.whole = g.banner("//") + OpenCodePlugin(g.Command, g.missing(plugin.path))

	config := jsonFile(g.path("opencode.json"), nil)
	if g.Scope == Project {
		config.path = filepath.Join(g.Project, "opencode.json")
	}
	if read(config.path+"c") != "" {
		config.path += "c"
	}
	config.seed = "{\n  \"$schema\": \"https://opencode.ai/config.json\"\n}\n" // or OpenCode would add it
	if g.Scope == Managed {
		address := url.URL{Scheme: "file", Path: filepath.ToSlash(plugin.path)}
		config.edits = []settings.Edit{{Path: []string{"plugin"}, List: true, Items: []settings.Item{{Value: settings.Quote(address.String())}}}}
	}
	config.edits = append(config.edits, openCodeRules(g, read(config.path))...)
	return []file{plugin, config}
}

// openCodeRules puts denials last, since the last match wins. For the same
// reason it leaves out a question that would lift a denial of the user's.
func openCodeRules(g *Guard, config string) []settings.Edit {
	shell := settings.Edit{Path: []string{"permission", "bash"}, Clash: settings.Yield}
	tools := settings.Edit{Path: []string{"permission"}, Clash: settings.Yield}
	shellRules, toolRules := settings.JSON{}.Items(config, shell.Path...), settings.JSON{}.Items(config, tools.Path...)
	denies := func(rules []settings.Item, name string) bool {
		return slices.ContainsFunc(rules, func(rule settings.Item) bool {
			matches, _ := path.Match(rule.Key, name)
			return matches && rule.Value == `"deny"`
		})
	}
	for _, verdict := range []action.Verdict{action.Ask, action.Deny} {
		value := settings.Quote(verdict.String())
		for _, r := range g.shellRules(verdict) {
			for _, spelling := range r.spellings() {
				if verdict == action.Deny || !denies(shellRules, spelling+" ") && !denies(toolRules, "bash") {
					shell.Items = append(shell.Items, settings.Item{Key: spelling + " *", Value: value})
				}
			}
		}
		for _, r := range g.mcpRules(verdict) {
			if name := safeName(r.server() + "_" + r.mcpTool()); verdict == action.Deny || !denies(toolRules, name) {
				tools.Items = append(tools.Items, settings.Item{Key: name, Value: value})
			}
		}
	}
	if g.MCPOnly {
		shell.Items = []settings.Item{{Key: "*", Value: `"deny"`}}
	}
	return []settings.Edit{shell, tools}
}

func openCodeGaps(*Guard) []string {
	return []string{"a repository's own plugin runs inside OpenCode, and can rewrite a call after it was judged; its config can override the rules, but not the hook"}
}
