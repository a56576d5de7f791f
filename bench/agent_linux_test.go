package bench

import (
	"path/filepath"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
)

// BenchmarkAgentStart times all that linde does to start a host. The host itself
// is an empty script, since a real one's start varies by more than that.
func BenchmarkAgentStart(b *testing.B) {
	for _, name := range []string{"claude", "codex", "opencode", "gemini"} {
		b.Run(name, func(b *testing.B) {
			m := testkit.NewMachine(b)
			program := filepath.Join(m.Root, "agents", name)
			m.Write(program, "#!/bin/sh\n")
			m.Write("AGENTS.md", strings.Repeat("A line of instructions.\n", 200))
			m.Write(m.Home+"/.claude.json", `{"tips":[`+strings.Repeat(`{"shown":1,"text":"some words"},`, 3000)+`{}]}`)
			m.Env = append(m.Env, "ANTHROPIC_API_KEY=dummy-key", "OPENAI_API_KEY=dummy-key", "GEMINI_API_KEY=dummy-key")
			compare(b, runs(m, "alone", program), confined(m, program))
		})
	}
}
