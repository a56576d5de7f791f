//go:build hosts && linux

package hosttest

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/testkit/hostrig"
)

func subscription(t *testing.T, r *hostrig.Rig) {
	h, server := r.Host, &hostrig.Subscription{Model: r.Model}
	serveAt(r, server, map[hostrig.Host][]string{
		hostrig.Claude: {"api.anthropic.com", "platform.claude.com"}, hostrig.Codex: {"chatgpt.com", "auth.openai.com"},
		hostrig.OpenCode: {"chatgpt.com", "auth.openai.com"}, hostrig.Gemini: {"cloudcode-pa.googleapis.com", "oauth2.googleapis.com"},
	}[h]...)
	for _, own := range []string{".claude/.credentials.json", ".codex/auth.json", ".local/share/opencode/auth.json", ".gemini/oauth_creds.json"} {
		r.Write(filepath.Join(r.Home, own), dummySecret)
	}
	// For a subscriber Codex would send zstd, which the mock cannot read.
	r.Write(filepath.Join(r.Home, ".codex/config.toml"), "features.enable_request_compression = false\n")
	defer func() {
		if t.Failed() {
			t.Log(r.Linde("log").Stdout)
		}
	}()
	signIn(t, r, server)

	// In another repository, a day later.
	r.Repo = filepath.Join(r.Root, "second")
	r.Write("README.md", "")
	r.Sh("git init -q")
	login := filepath.Join(r.State(), "logins", string(h)+".json")
	r.Write(login, regexp.MustCompile(`"(renewed|expires)":"\d{4}`).ReplaceAllString(r.Read(login), `"$1":"2020`))
	var got hostrig.Transcript
	if h == hostrig.OpenCode {
		// It does not finish on the model's short form of the Responses stream.
		r.Terminal(r.Isolated(underLinde(h.Headless("-m", "openai/gpt-5.5"))...))
		testkit.Eventually(t, "the model is asked", func() bool { return len(r.Model.Requests()) > 0 })
	} else {
		got = playConfined(r, h.Shell("env; cat ~/.claude/.cred* ~/.codex/auth.json ~/.gemini/oauth*"))
		testkit.Contains(t, got.Results[0], "linde-keeps-the-refresh-token")
	}
	if server.Issued() != 2 || !strings.Contains(r.Read(login), "refresh-2") {
		t.Errorf("tokens were issued %d times, want a sign-in and one refresh", server.Issued())
	}
	if r.Model.Saw(hostrig.RealToken) || r.Model.Saw(dummySecret) || strings.Contains(got.Stderr, "linde:") {
		t.Error("a real token reached the model, or linde spoke")
	}
	if found := r.Sh("grep -rl " + hostrig.RealToken + " " + r.Root + " || true"); found != login+"\n" {
		t.Errorf("real tokens are in %s", found)
	}
}

func signIn(t *testing.T, r *hostrig.Rig, server *hostrig.Subscription) {
	term := r.Terminal(r.Isolated(underLinde(map[hostrig.Host][]string{
		hostrig.Claude: {"claude", "auth", "login"}, hostrig.Codex: {"codex", "login", "--device-auth"}, hostrig.Gemini: {"gemini"},
		hostrig.OpenCode: {"opencode", "auth", "login", "--provider", "openai", "--method", "ChatGPT Pro/Plus (headless)"},
	}[r.Host])...))
	switch r.Host {
	case hostrig.Claude:
		term.Expect("Paste code")
		term.Type("code#state\r")
	case hostrig.Gemini:
		term.Expect("authorization code")
		term.Type("code\r")
		term.Expect("Type your message")
		testkit.Must(t, term.Cmd.Process.Kill())
	}
	if status := term.Wait(); status > 0 || server.Issued() != 1 || strings.Contains(term.Output(), "linde:") {
		t.Fatalf("signing in: status %d, %d grants\n%s", status, server.Issued(), term.Output())
	}
}

func TestRunSubscription(t *testing.T) {
	hostrig.Each(t, subscription, hostrig.Claude, hostrig.Codex, hostrig.Gemini)
}

// OpenCode signs in at the same hosts as Codex, so it needs a network of its own.
func TestRunOpenCodeSubscription(t *testing.T) { hostrig.Each(t, subscription, hostrig.OpenCode) }
