package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"linde.example/linde/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// TestScripts runs testdata/*.txtar. Each script starts in $WORK, with HOME in
// $WORK/home, and has two commands of ours:
//
//	need PROGRAM...        skip without it, or fail in CI
//	status N PROGRAM ARGS  run it, and expect that exit status
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("PATH", filepath.Dir(testkit.Binary())+":"+env.Getenv("PATH"))
			env.Values[skipper{}] = env.T()
			return os.MkdirAll(home, 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"need": need, "status": status},
	})
}
