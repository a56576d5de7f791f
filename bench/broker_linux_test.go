package bench

import (
	"path/filepath"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
)

// BenchmarkBrokeredCall sets one task that makes ten brokered calls beside the
// target: that task's start, and one more for each call.
func BenchmarkBrokeredCall(b *testing.B) {
	m := testkit.NewMachine(b)
	m.Env = append(m.Env, secretVariable)
	policy := filepath.Join(m.Root, "tools.toml")
	m.Write(policy, "[tools.uname]\nenv = ['REAL']\nhosts = ['api.example']\n")
	compare(b,
		runs(m, "starts", "sh", "-ec", strings.Repeat("linde run -- uname;", 11)),
		runs(m, "calls", "linde", "run", "--policy", policy, "--", "sh", "-ec", strings.Repeat("uname;", 10)))
}

// BenchmarkBrokerStart is what a tool and an SSH remote add to a task that uses neither.
func BenchmarkBrokerStart(b *testing.B) {
	plain, brokered := testkit.NewMachine(b), testkit.NewMachine(b)
	brokered.SetPolicy("[tools.gh]\nenv = ['GH_TOKEN']\nhosts = ['api.example']\n")
	brokered.Sh("git remote add origin git@git.example:acme/app")
	compare(b, confined(plain, "true"), runs(brokered, "brokered", "linde", "run", "--", "true"))
}
