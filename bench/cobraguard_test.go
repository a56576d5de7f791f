package bench

import (
	"os/exec"
	"testing"

	"linde.example/linde/internal/testkit"
)

// BenchmarkCobraguard times a CLI of 500 commands: what Attach adds to its start, and its hook.
func BenchmarkCobraguard(b *testing.B) {
	m := testkit.NewMachine(b)
	plain, guarded := testkit.Build(b, "bench/testdata/plaincli"), testkit.Build(b, "bench/testdata/guardedcli")
	list := func(name, program string) contender {
		return contender{name, func() *exec.Cmd { return m.Command(program, "thing99", "list") }}
	}
	b.Run("start", func(b *testing.B) { compare(b, list("plain", plain), list("guarded", guarded)) })
	for name, call := range map[string]string{
		"hook-other-program": ordinaryCall,
		"hook-own-command":   `"tool_name":"Bash","tool_input":{"command":"sample thing99 list --limit 1"}`,
	} {
		b.Run(name, func(b *testing.B) {
			compare(b, list("plain", plain), fed(m, "hook", call, guarded, "agent", "hook", "--host", "claude-code"))
		})
	}
}
