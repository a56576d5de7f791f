// Package internal holds the tests of rules that span packages.
package internal

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "linde.example/linde/"

// dependencies lists the packages of ours that a package needs, directly or not.
func dependencies(t *testing.T, pkg string) (ours []string) {
	t.Helper()
	list := exec.Command("go", "list", "-deps", module+pkg)
	list.Env = append(os.Environ(), "GOOS=linux")
	out, err := list.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, path := range strings.Fields(string(out)) {
		if name, ok := strings.CutPrefix(path, module); ok && name != pkg {
			ours = append(ours, strings.TrimPrefix(name, "internal/"))
		}
	}
	return ours
}

// Go initializes a package as soon as its imports are, so these two start early only without them.
func TestEarlyPackagesStayLight(t *testing.T) {
	for pkg, banned := range map[string]string{"internal/sandbox/spawn": "unicode", "internal/sandbox": "net"} {
		list := exec.Command("go", "list", "-deps", module+pkg)
		list.Env = append(os.Environ(), "GOOS=linux")
		if out, err := list.Output(); err != nil || slices.Contains(strings.Fields(string(out)), banned) {
			t.Errorf("%s needs %s (%v)", pkg, banned, err)
		}
	}
}

func TestImportsPointOneWay(t *testing.T) {
	if got := dependencies(t, "internal/action"); len(got) > 0 {
		t.Errorf("action is the shared vocabulary, but imports %v", got)
	}
	surfaces := []string{"session", "task", "cli"}
	deciders := append([]string{"policy", "mediator"}, surfaces...)
	for _, rule := range []struct {
		pkg    string
		banned []string
		reason string
	}{
		{"internal/policy", append([]string{"mediator", "receipt", "sandbox", "egress"}, surfaces...), "policy only answers"},
		{"internal/mediator", append([]string{"sandbox", "egress"}, surfaces...), "the mediator serves every surface alike"},
		{"internal/receipt", deciders, "receipts only record"},
		{"internal/sandbox", deciders, "the sandbox takes a spec"},
		{"internal/egress", deciders, "egress takes a callback"},
		{"internal/toolcall", append([]string{"receipt", "sandbox", "egress", "catalog/builtin"}, deciders...), "it and host also serve other programs' hooks"},
		{"cobraguard", append([]string{"sandbox", "egress", "secret", "receipt", "catalog/builtin", "learn", "hook", "testkit"}, deciders...), "it is linked into other people's programs"},
		{"cmd/linde", []string{"testkit"}, "test code does not ship"},
	} {
		for _, got := range dependencies(t, rule.pkg) {
			if slices.Contains(rule.banned, got) {
				t.Errorf("%s imports %s, but %s", rule.pkg, got, rule.reason)
			}
		}
	}
}
