package main

import (
	"testing"

	"linde.example/linde/internal/testkit"
)

func TestARepositoryThatATaskMakesInTheWorkspaceIsItsToReset(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	const fill = "git init -q && git commit -q --allow-empty -m a && touch loose"
	m.Sh("mkdir old plain && touch plain/loose && cd old && " + fill)
	// The file system's clock moves in steps of some milliseconds.
	m.OK(m.Inside("sleep 0.05; mkdir case-1 && cd case-1 && " + fill + " && git reset -q --hard && git clean -fdq && rm -rf .git"))
	if m.Exists("case-1/loose") || m.Exists("case-1/.git") {
		t.Error("the test's own repository was not cleaned")
	}
	m.Inside("git -C old clean -fdq; cd plain && git init -q && git clean -fdq")
	if !m.Exists("old/loose") || !m.Exists("plain/loose") {
		t.Error("files from before the task were cleaned")
	}
}

func TestARequestWithoutATokenIsNotLeftToTheBroker(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	m := testkit.NewMachine(t)
	m.SetPolicy(`[secrets.api]
from = { command = ["echo", "dummy-value"] }
env = "API_TOKEN"
hosts = ["api.example"]
scope = ["/items/**"]
`)
	r := m.Inside("curl -X DELETE https://api.example/items/1")
	testkit.Contains(t, r.Stderr, `denied: "curl`)
}
