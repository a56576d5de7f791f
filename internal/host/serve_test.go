package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/testkit"
)

const listing = `{"tool_name":"Bash","tool_input":{"command":"ls"}}`

func answering(verdict action.Verdict, err error) Decider {
	return func(context.Context, Call) (action.Verdict, error) { return verdict, err }
}

func serve(h *Host, payload string, decide Decider) Reply {
	return h.Serve(context.Background(), strings.NewReader(payload), decide)
}

func TestRepliesNeverGrant(t *testing.T) {
	for _, h := range All() {
		if reply := serve(h, listing, answering(action.Allow, nil)); reply != (Reply{}) {
			t.Errorf("%s: allow gave %+v", h.Name, reply)
		}
		reply := serve(h, listing, answering(action.Ask, errors.New(`why "not"`)))
		if h.CanAsk() {
			testkit.Contains(t, reply.Stdout, `"permissionDecision":"ask"`, `why \"not\"`)
		} else if reply.Status != ExitBlock || strings.Contains(reply.Stdout, `"ask"`) {
			t.Errorf("%s: ask gave %+v", h.Name, reply)
		}
	}
}

func TestEveryFaultBlocks(t *testing.T) {
	allow := answering(action.Allow, nil)
	for want, payload := range map[string]string{
		"not a JSON object":     ``,
		"text follows":          listing + listing,
		"EOF":                   listing[:30],
		"duplicate":             `{"tool_name":"Bash","tool_input":{"command":"ls","command":"rm"}}`,
		`"tool_name" and`:       `{"tool_name":"Bash","Tool_Name":"Read"}`,
		`"command\x00" look`:    `{"tool_name":"Bash","tool_input":{"command":"ls","command\u0000":"rm"}}`,
		`"ſession_id" looks`:    `{"ſession_id":"a","tool_name":"Bash"}`,
		`"force" and "FORCE"`:   `{"tool_name":"mcp__a__b","tool_input":{"flags":{"force":1,"FORCE":2}}}`,
		"command is missing":    `{"tool_name":"Bash","tool_input":{"command":null}}`,
		"not a string":          `{"tool_name":"Bash","tool_input":{"command":["rm"]}}`,
		"tool_name is missing":  `{}`,
		"not an event":          `{"hook_event_name":"pretooluse","tool_name":"Bash"}`,
		"names no file":         `{"tool_name":"apply_patch","tool_input":{"command":"diff"}}`,
		"is larger than 32 MiB": strings.Repeat(" ", MaxPayload) + listing,
	} {
		if reply := serve(codex(), payload, allow); reply.Status != ExitBlock || !strings.Contains(fmt.Sprint(reply.Err), want) {
			t.Errorf("%.80s: %+v", payload, reply)
		}
	}
	silent, _ := io.Pipe()
	defer silent.Close()
	over, cancel := context.WithCancel(t.Context())
	cancel()
	for want, reply := range map[string]Reply{
		"the hook failed": serve(gemini(), listing, func(context.Context, Call) (action.Verdict, error) { panic("private") }),
		"no reason":       serve(gemini(), listing, answering(action.Deny, nil)),
		"disk full":       serve(gemini(), listing, answering(action.Allow, errors.New("disk full"))),
		"in time":         gemini().Serve(over, silent, allow),
	} {
		if reply.Status != ExitBlock || !strings.Contains(fmt.Sprint(reply.Err), want) {
			t.Errorf("%s: %+v", want, reply)
		}
	}
}

func TestReportsGiveTheOutcome(t *testing.T) {
	for _, c := range []struct {
		host    *Host
		members string
		want    string
	}{
		{claudeCode(), `"hook_event_name":"PostToolUse","tool_name":"Other","tool_response":"cut \ud83d"`, "false"},
		{claudeCode(), `"hook_event_name":"PostToolUseFailure","tool_name":"Other","error":"Exit code 3\nboom"`, "true 3"},
		{codex(), `"hook_event_name":"PostToolUse","tool_name":"mcp__a__b","tool_response":{"isError":true}`, "true"},
		{gemini(), `"hook_event_name":"AfterTool","tool_name":"run_shell_command","tool_input":{"command":"a"},"tool_response":{"llmContent":"Output: \nExit Code: 0\nExit Code: 4\n"}`, "true 4"},
		{openCode(), `"hook_event_name":"tool.execute.after","tool":"task","exit":0`, "false 0"},
	} {
		call, err := c.host.Parse([]byte("{" + c.members + "}"))
		got := fmt.Sprint(call.Failed)
		if call.Exit != nil {
			got += fmt.Sprint(" ", *call.Exit)
		}
		if err != nil || !call.After || got != c.want {
			t.Errorf("%s: %s, %v", c.members, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(listing))
	f.Add([]byte(`{"tool_name":"mcp__a__b","tool_input":{"args":["a",[1]],"flags":{"a":null}},"mcp_context":{"server_name":"a","tool_name":"b"}}`))
	f.Add([]byte(`{"hook_event_name":"AfterTool","tool":"apply_patch","args":{"patchText":"*** Add File: a"},"tool_response":{}}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, h := range All() {
			if call, err := h.Parse(payload); err == nil && call.Kind != Probe && call.ID == "" {
				t.Errorf("%s: a call without an id", h.Name)
			}
		}
	})
}

func TestGeminiIsInteractiveOnlyBeyondDoubt(t *testing.T) {
	for args, want := range map[string]bool{"": true, "-m pro --yolo": true, "-i go -r": true, "-p go": false, "-r -p go": false, "go": false, "--model=a go": false, "--acp": false} {
		if geminiInteractive(strings.Fields(args)) != want {
			t.Errorf("%q: want %v", args, want)
		}
	}
}
