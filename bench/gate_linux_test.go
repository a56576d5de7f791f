package bench

import (
	"testing"

	"linde.example/linde/internal/testkit"
)

// BenchmarkGate times the ten questions under the defaults, on each sandbox.
func BenchmarkGate(b *testing.B) {
	for _, backend := range []string{"namespaces", "landlock"} {
		b.Run(backend, func(b *testing.B) {
			m := testkit.NewMachine(b)
			for b.Loop() {
				m.OK(m.Linde("gate", "--sandbox", backend))
			}
		})
	}
}
