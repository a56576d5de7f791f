package testkit

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"sync"
	"testing"
)

var builds sync.Map // of func() ([]byte, error), by package

// Build builds a main package of this module beside Binary, once, and returns
// its path. It is then on the PATH of every Machine.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	program := filepath.Join(binDir, path.Base(pkg))
	build, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() ([]byte, error) {
		if _, err := os.Stat(program); err == nil {
			return nil, nil // an earlier run of the same tests built it
		}
		cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "linde.example/linde/"+pkg)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		return cmd.CombinedOutput()
	}))
	if out, err := build.(func() ([]byte, error))(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, out)
	}
	return program
}
