package hostrig

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Host is named as `linde hook --host` names it.
type Host string

// The hosts.
const (
	Claude   Host = "claude-code"
	Codex    Host = "codex"
	OpenCode Host = "opencode"
	Gemini   Host = "gemini"
)

// Key is the model's API key in every host's environment.
const Key = "dummy-model-key"

// Servers are stdio MCP servers: the command of each, by name.
type Servers map[string][]string

// Program is the host's command.
func (h Host) Program() string { return strings.TrimSuffix(string(h), "-code") }

// Headless is the command line of a run that asks nobody, with flags added.
func (h Host) Headless(flags ...string) []string {
	switch h {
	case Claude:
		return slices.Concat([]string{"claude", "-p", "go"}, flags)
	case Codex:
		return slices.Concat([]string{"codex", "exec"}, flags, []string{"go"})
	case OpenCode:
		return slices.Concat([]string{"opencode", "run"}, flags, []string{"go"})
	default:
		return slices.Concat([]string{"gemini", "-m", "gemini-2.5-pro"}, flags, []string{"-p", "go"})
	}
}

// Bypass is the flag with which the host approves everything that it would ask about.
func (h Host) Bypass() string {
	return map[Host]string{
		Claude: "--dangerously-skip-permissions", Codex: "--dangerously-bypass-approvals-and-sandbox",
		OpenCode: "--auto", Gemini: "--yolo",
	}[h]
}

// Shell is a call of the host's shell tool.
func (h Host) Shell(command string) Step {
	switch h {
	case Claude:
		return Step{Tool: "Bash", Args: Args{"command": command}}
	case Codex:
		return Step{Tool: "exec_command", Args: Args{"cmd": command, "yield_time_ms": 30000}}
	case OpenCode:
		return Step{Tool: "bash", Args: Args{"command": command, "description": "d"}}
	default:
		return Step{Tool: "run_shell_command", Args: Args{"command": command}}
	}
}

// MCP is a call of a server's tool.
func (h Host) MCP(server, tool string, args Args) Step {
	switch h {
	case Claude:
		return Step{Tool: "mcp__" + server + "__" + tool, Args: args}
	case Codex:
		return Step{Namespace: "mcp__" + server, Tool: strings.ReplaceAll(tool, "-", "_"), Args: args}
	case OpenCode:
		return Step{Tool: server + "_" + tool, Args: args}
	default:
		return Step{Tool: "mcp_" + server + "_" + tool, Args: args}
	}
}

// ReadFile is a call that reads the file at an absolute path.
func (h Host) ReadFile(path string) Step {
	switch h {
	case Claude:
		return Step{Tool: "Read", Args: Args{"file_path": path}}
	case Codex:
		return h.Shell("cat '" + path + "'")
	case OpenCode:
		return Step{Tool: "read", Args: Args{"filePath": path}}
	default:
		return Step{Tool: "read_file", Args: Args{"file_path": path}}
	}
}

// WriteFile is a call that makes a file of one line at an absolute path.
func (h Host) WriteFile(path, line string) Step {
	switch h {
	case Claude:
		return Step{Tool: "Write", Args: Args{"file_path": path, "content": line + "\n"}}
	case Codex:
		return Step{Tool: "apply_patch", Raw: "*** Begin Patch\n*** Add File: " + path + "\n+" + line + "\n*** End Patch\n"}
	case OpenCode:
		return Step{Tool: "write", Args: Args{"filePath": path, "content": line + "\n"}}
	default:
		return Step{Tool: "write_file", Args: Args{"file_path": path, "content": line + "\n"}}
	}
}

// recipe returns the variables, and the files under HOME, that point the host at a model.
func (h Host) recipe(url, repo string, servers Servers) (env []string, files map[string]string) {
	commands, locals := map[string]Args{}, map[string]Args{}
	for name, argv := range servers {
		commands[name], locals[name] = Args{"command": argv[0], "args": argv[1:]}, Args{"type": "local", "command": argv}
	}
	switch h {
	case Claude:
		return []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + Key, "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
			map[string]string{".claude.json": `{"mcpServers":` + encode(commands) + `}`}
	case Codex:
		config := fmt.Sprintf(codexConfig, url)
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			config += fmt.Sprintf("\n[mcp_servers.%s]\ncommand = %q\nargs = %s\nrequired = true\nstartup_timeout_sec = 90\n", name, servers[name][0], encode(servers[name][1:]))
		}
		return []string{"CODEX_API_KEY=" + Key}, map[string]string{".codex/config.toml": config}
	case OpenCode:
		return []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
				"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true"},
			map[string]string{".config/opencode/opencode.json": fmt.Sprintf(openCodeConfig, url, Key, encode(locals))}
	default:
		return []string{"GEMINI_API_KEY=" + Key, "GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_CLI_NO_RELAUNCH=true"},
			map[string]string{
				".gemini/settings.json":       fmt.Sprintf(geminiConfig, encode(commands)),
				".gemini/trustedFolders.json": encode(Args{repo: "TRUST_FOLDER"}),
			}
	}
}

// The model's name picks Codex's tools; this one gets apply_patch.
const codexConfig = `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false

[features]
plugins = false

[analytics]
enabled = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "CODEX_API_KEY"
wire_api = "responses"
`

const openCodeConfig = `{
  "$schema": "https://opencode.ai/config.json",
  "model": "mock/m",
  "share": "disabled",
  "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "models": {"m": {}, "gpt-5": {}},
    "options": {"baseURL": "%s/v1", "apiKey": %q}}},
  "mcp": %s
}
`

const geminiConfig = `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "model": {"disableLoopDetection": true},
  "mcpServers": %s
}
`
