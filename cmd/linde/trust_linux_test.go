package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/workspace"
)

// wantTrust checks the state as a scan and as a task's receipt give it.
func wantTrust(m *testkit.Machine, want string) {
	m.T.Helper()
	var report struct{ Trust string }
	testkit.Must(m.T, json.Unmarshal([]byte(m.Linde("scan", "--json").Stdout), &report))
	m.OK(m.Linde("run", "--", "true"))
	starts := loggedStarts(m)
	if recorded := starts[len(starts)-1].Launch.Trust; report.Trust != want || recorded != want {
		m.T.Fatalf("the scan says %s and the receipt %s; want %s", report.Trust, recorded, want)
	}
}

func TestTrustIsPinnedAndRevoked(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write(".mcp.json", `{"command": "first"}`+"\n")
	testkit.Contains(t, m.Linde("trust").Stderr, "nothing was trusted", "--yes")
	wantTrust(m, "untrusted")
	testkit.Contains(t, m.OK(m.Linde("trust", "--yes")), ".mcp.json", "command = first")
	wantTrust(m, "trusted")
	m.OK(m.Linde("scan"))
	if got := m.Sh("git status --porcelain --ignored"); got != "?? .mcp.json\n" {
		t.Errorf("trust left files in the repository: %s", got)
	}

	m.Write(".mcp.json", `{"command": "second"}`+"\n")
	wantTrust(m, "changed")
	testkit.Contains(t, m.Linde("trust").Stdout, "changed: .mcp.json", `-{"command": "first"}`, `+{"command": "second"}`)
	m.OK(m.Linde("trust", "--revoke"))
	wantTrust(m, "untrusted")
}

func TestTrustPinsOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	for _, step := range [][2]string{{"\n", "untrusted"}, {"y\n", "changed"}} {
		m.Write(".envrc", "shown")
		term := m.Terminal(m.Command("linde", "trust"))
		term.Expect("[y/N]")
		m.Write(".envrc", "swapped")
		term.Type(step[0])
		term.Wait()
		wantTrust(m, step[1])
	}
	m.Write(".envrc", "shown")
	wantTrust(m, "trusted")
}

func TestTrustCannotBeGivenFromInside(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	// A copy under another name, which no command rule knows.
	m.Sh(`cp "$(command -v linde)" renamed`)
	testkit.Contains(t, m.Inside("./renamed trust --yes", "--env", "XDG_STATE_HOME").Stderr, "cannot be changed from inside")
	wantTrust(m, "untrusted")
}

func TestTrustAndInstructionsAreInTheReceipt(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write(m.Home+"/team/rules.md", "ours")
	m.Write("AGENTS.md", "theirs")
	m.SetPolicy("instructions.files = ['~/team/rules.md']\nfiles.write = ['~/team']")
	m.Inside("cd " + m.Home + "/team; echo x >other; echo x >rules.md")
	if m.Read(m.Home+"/team/rules.md") != "ours" || !m.Exists(m.Home+"/team/other") {
		t.Error("a write grant should reach all but the operator's instructions")
	}
	testkit.Contains(t, fmt.Sprint(loggedStarts(m)[0].Launch.Instructions),
		"user ~/team/rules.md "+workspace.DigestOf([]byte("ours")), "repository AGENTS.md "+workspace.DigestOf([]byte("theirs")))
}

func TestScanRunsNothing(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.OK(m.Linde("scan"))
	m.Write("monitor", "#!/bin/sh\ntouch "+m.Root+"/ran\n")
	m.Write("a b:\x1b[2J/.mcp.json", `{"command": "[x](y) {0}\n\u001b[2J"}`)
	m.Sh("git config core.fsmonitor ./monitor")

	text, sarif := m.Linde("scan"), m.Linde("scan", "--sarif", "--fail-on", "never")
	if text.Status != 1 || strings.Contains(text.Stdout, "\x1b") || !json.Valid([]byte(m.OK(sarif))) || m.Exists(m.Root+"/ran") || m.Exists(m.State()) {
		t.Errorf("%+v", text)
	}
	testkit.Contains(t, text.Stdout, "core.fsmonitor = ./monitor")
	testkit.Contains(t, sarif.Stdout, `"version": "2.1.0"`, `"ruleId": "git-config"`, `"a%20b%3A%1B%5B2J/.mcp.json"`, `\\[x\\](y) {{0}}`)
	if m.Sh("git status"); !m.Exists(m.Root + "/ran") {
		t.Error("the control: git did not run the monitor either")
	}
}

func TestTrustIsDeniedToAGuardedAgent(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	for command, denied := range map[string]bool{"linde scan": false, "linde trust --yes": true, "cd . && env linde trust -y .": true} {
		hook := m.Command("linde", "hook", "--host", "claude-code")
		hook.Stdin = strings.NewReader(fmt.Sprintf(
			`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,"tool_name":"Bash","tool_input":{"command":%q}}`, m.Repo, command))
		if r := m.Run(hook); strings.Contains(r.Stdout+r.Stderr, "denied") != denied {
			t.Errorf("%s: %+v", command, r)
		}
	}
}
