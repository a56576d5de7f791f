package main

import (
	"errors"
	"fmt"
	"os/exec"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"linde.example/linde/internal/testkit"
)

// skipper lets a script skip itself through testkit.
type skipper struct{ *testscript.TestScript }

func (s skipper) Skipf(format string, args ...any) {
	s.Value(skipper{}).(testscript.T).Skip(fmt.Sprintf(format, args...))
}

func need(ts *testscript.TestScript, _ bool, programs []string) {
	testkit.Need(skipper{ts}, programs...)
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
