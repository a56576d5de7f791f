package bench

import (
	"testing"

	"linde.example/linde/internal/testkit"
)

func BenchmarkToolLearn(b *testing.B) {
	for _, program := range []string{"gh", "kubectl", "docker"} {
		b.Run(program, func(b *testing.B) {
			testkit.Need(b, program)
			m := testkit.NewMachine(b)
			for b.Loop() {
				m.OK(m.Linde("tool", "learn", program))
			}
		})
	}
}
