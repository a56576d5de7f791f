package main

import (
	"testing"

	"linde.example/linde/internal/testkit"
)

func TestHookAgreesWithRun(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write("alegra", "#!/bin/sh\ntouch reached\n")
	for command, want := range map[string]string{
		"./alegra invoices list": "allow", "./alegra contacts create": "ask", "./alegra invoices void 1": "deny",
		"sh -c './alegra invoices void 1'": "deny", "./alegra --profile a invoices void 1": "deny",
	} {
		expectHook(m, want, "claude-code", shellPayload("claude-code", command))
		r := m.Inside("rm -f reached; " + command)
		testkit.Contains(t, r.Stderr, map[string]string{"ask": "needs approval", "deny": "denied"}[want])
		if m.Exists("reached") != (want == "allow") {
			t.Errorf("run did not %s %q: %+v", want, command, r)
		}
	}
}
