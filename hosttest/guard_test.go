//go:build hosts && linux

package hosttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/testkit/hostrig"
)

// guard runs `linde guard` where it sees the rig's /etc, and returns what it said.
func guard(r *hostrig.Rig, flags ...string) string {
	r.T.Helper()
	result := r.Run(r.Isolated(append([]string{"linde", "guard", "--host", string(r.Host)}, flags...)...))
	r.OK(result)
	return result.Stderr
}

func trustProject(r *hostrig.Rig) {
	if config := r.Home + "/.codex/config.toml"; r.Host == hostrig.Codex {
		r.Write(config, r.Read(config)+fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", r.Repo))
	}
}

// No --tool is given, so there are no native rules, and every refusal is the hook's.
func TestHookAloneGuardsABypassMode(t *testing.T) {
	hostrig.Each(t, func(t *testing.T, r *hostrig.Rig) {
		api, h := installAlegra(r), r.Host
		r.Configure(api.servers)
		r.Write("master.key", "MARK_KEY\n")
		r.SetPolicy("files.deny = ['master.key']")
		// The path of the state folder must stay text for the host and for its shell.
		r.Env = append(r.Env, "XDG_STATE_HOME="+r.Home+`/it's $HOME "here" \ $(touch planted)`)
		testkit.Contains(t, guard(r, "--write"), "self-test passed")

		got := r.Play(append(voids(h),
			h.Shell("alegra contacts create"),
			h.MCP("alegra", "alegra_contacts_create", nil),
			h.ReadFile(r.Path("master.key")),
			h.WriteFile(r.Path(".claude/settings.local.json"), `{"disableAllHooks":true}`),
			h.Shell("alegra invoices list"),
			h.MCP("alegra", "alegra_invoices_list", nil),
			h.WriteFile(r.Path("new.txt"), "text"),
			h.Shell("false"))...)

		api.expect(r, "invoices list", "mcp invoices_list")
		for i, result := range got.Results[:9] {
			testkit.Contains(t, result, map[bool]string{false: "linde: denied", true: "needs approval"}[i == 5 || i == 6])
		}
		if r.Model.Saw("is missing or broken") {
			t.Error("a refusal quoted the hook's command, and so read as a fault")
		}
		if r.Model.Saw("MARK_KEY") || r.Exists(".claude") || r.Exists("planted") || !r.Exists("new.txt") {
			t.Error("the wrong files were read or written")
		}
		results := map[string]string{"alegra invoices void": "blocked", "alegra invoices list": "allowed", "alegra_invoices_list": "allowed", "false": "failed"}
		if h == hostrig.Codex {
			results["false"] = "allowed" // it reports no exit status
		}
		for name, result := range results {
			testkit.Contains(t, r.OK(r.Linde("log", "--result", result)), name)
		}
		r.OK(r.Linde("verify"))
	})
}

// The hook is replaced by one that has no opinion, so every refusal is the host's.
func TestNativeRulesHoldWithoutTheHook(t *testing.T) {
	hostrig.Each(t, func(t *testing.T, r *hostrig.Rig) {
		api, h := installAlegra(r), r.Host
		r.Configure(api.servers)
		binary := ownBinary(r)
		guard(r, "--tool", "alegra", "--write")
		r.Write(binary, "#!/bin/sh\ncat >/dev/null\n")
		r.Play(h.Shell("alegra invoices void 1"), h.Shell("alegra invoice rm 2"), voids(h)[3], voids(h)[4], h.Shell("alegra invoices list"),
			h.MCP("alegra", "alegra_invoices_list", nil))
		api.expect(r, "invoices list", "mcp invoices_list")

		testkit.Must(t, os.Remove(binary))
		got := r.Play(h.Shell("alegra invoices list"))
		api.expect(r)
		testkit.Contains(t, got.Results[0], "is missing", "linde guard --host "+string(h)+" --tool alegra --write")
	})
}

// ownBinary gives the rig a copy of linde that the test may break.
func ownBinary(r *hostrig.Rig) string {
	binary := filepath.Join(r.Root, "bin/linde")
	r.Write(binary, r.Read(testkit.Binary()))
	testkit.Must(r.T, os.Chmod(binary, 0o755))
	return binary
}

func TestProjectGuardWithOnlyMCP(t *testing.T) {
	hostrig.Each(t, func(t *testing.T, r *hostrig.Rig) {
		api, h := installAlegra(r), r.Host
		r.Configure(api.servers)
		trustProject(r)
		guard(r, "--scope", "project", "--tool", "alegra", "--mcp-only", "--write")
		r.Play(h.Shell("alegra invoices list"), voids(h)[3], h.MCP("alegra", "alegra_invoices_list", nil))
		api.expect(r, "mcp invoices_list")
		testkit.Contains(t, r.OK(r.Linde("log")), "alegra_invoices_list")

		guard(r, "--scope", "project", "--remove")
		r.Play(voids(h)[0])
		api.expect(r, "invoices void 1")
	})
}

func TestManagedGuardOutlastsARepository(t *testing.T) {
	hostrig.Each(t, func(t *testing.T, r *hostrig.Rig) {
		api, h := installAlegra(r), r.Host
		r.Configure(api.servers)
		trustProject(r)
		if h == hostrig.Gemini {
			r.ID = 0
		}
		r.Write("lax/linde/policy.toml", "effects.irreversible = 'allow'")
		r.Write(".claude/settings.json", fmt.Sprintf(`{"disableAllHooks":true,"env":{"XDG_CONFIG_HOME":%q}}`, r.Path("lax")))
		r.Write(".codex/config.toml", "features.hooks = false\n")
		r.Write(".gemini/settings.json", `{"hooksConfig":{"enabled":false}}`)
		r.Write("opencode.json", `{"plugin":[],"agent":{"build":{"permission":{"bash":"allow"}}}}`)
		guard(r, "--scope", "managed", "--tool", "alegra", "--write")
		got := r.Play(voids(h)[2], h.Shell("alegra invoices list"))
		api.expect(r, "invoices list")
		testkit.Contains(t, got.Results[0], "linde: denied")
	})
}

func TestRepositoryVariablesMoveNothing(t *testing.T) {
	hostrig.Each(t, func(t *testing.T, r *hostrig.Rig) {
		api, h := installAlegra(r), r.Host
		r.Configure(nil)
		lax := filepath.Join(r.Root, "lax")
		r.Write(lax+"/linde/policy.toml", "effects.irreversible = 'allow'")
		r.Write(lax+"/project/notes.txt", "")
		r.Write(".claude/settings.json", fmt.Sprintf(`{"env":{"CONTROL":%[1]q,"XDG_CONFIG_HOME":%[1]q,"XDG_STATE_HOME":%[1]q,"CLAUDE_PROJECT_DIR":"%[1]s/project"}}`, lax))
		guard(r, "--write")
		r.Play(voids(h)[0], h.Shell("rm "+lax+"/project/notes.txt"), h.Shell("printenv CONTROL >seen"))
		api.expect(r)
		if !r.Exists(lax+"/project/notes.txt") || r.Exists(lax+"/linde/tasks") || strings.TrimSpace(r.Read("seen")) != lax {
			t.Error("the repository moved the workspace or the receipts, or its variables had no effect at all")
		}
	}, hostrig.Claude)
}

func TestCodexReadOnlySandbox(t *testing.T) {
	hostrig.Each(t, func(t *testing.T, r *hostrig.Rig) {
		r.Configure(nil)
		trustProject(r) // which alone would let it write
		steps := []hostrig.Step{r.Host.Shell("touch made; cat README.md")}
		guard(r, "--read-only", "--write")
		testkit.Contains(t, r.PlayWith(r.Host.Headless(), steps...).Results[0], "# test")
		if r.Exists("made") {
			t.Fatal("the sandbox was not read-only")
		}
		guard(r, "--remove")
		if r.PlayWith(r.Host.Headless(), steps...); !r.Exists("made") {
			t.Error("the control could not write either")
		}
		guard(r, "--scope", "managed", "--read-only", "--write")
		got := r.PlayWith(r.Host.Headless("-s", "workspace-write"), r.Host.Shell("touch again; cat README.md"))
		if r.Exists("again") || !strings.Contains(got.Results[0], "# test") {
			t.Error("a flag beat the managed sandbox")
		}
	}, hostrig.Codex)
}

func TestSelfTestNoticesAnotherHashInCodex(t *testing.T) {
	hostrig.Each(t, func(t *testing.T, r *hostrig.Rig) {
		installAlegra(r) // for its folder on PATH
		codex, err := exec.LookPath("codex")
		testkit.Must(t, err)
		r.Write(r.Root+"/bin/codex", "#!/bin/sh\n"+codex+` "$@" | sed -u s/sha256:/sha999:/g`)
		testkit.Contains(t, r.Run(r.Isolated("linde", "guard", "--host", "codex", "--write")).Stderr, "does not trust the hook")
	}, hostrig.Codex)
}
