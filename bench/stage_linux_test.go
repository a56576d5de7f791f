package bench

import (
	"testing"

	"linde.example/linde/internal/testkit"
)

func staged(m *testkit.Machine, argv ...string) contender {
	return runs(m, "linde", append([]string{"linde", "run", "--stage", "--"}, argv...)...)
}

func BenchmarkStage(b *testing.B) {
	b.Run("start-small", func(b *testing.B) {
		m := testkit.NewMachine(b)
		compare(b, bubblewrap(m, "true"), staged(m, "true"))
	})
	b.Run("start-100000-files", func(b *testing.B) {
		m := testkit.NewMachine(b)
		growTree(m)
		compare(b, bubblewrap(m, "true"), staged(m, "true"))
	})
	b.Run("build", func(b *testing.B) {
		m := testkit.NewMachine(b)
		m.Write("go.mod", "module sample\n\ngo 1.21\n")
		m.Write("main.go", "package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println() }\n")
		// The cache is in the workspace, so that every object goes through the overlay.
		build := []string{"env", "GOCACHE=" + m.Path("cache"), "go", "build", "-a", "-o", "sample", "."}
		compare(b, runs(m, "direct", build...), staged(m, build...))
	})
}
