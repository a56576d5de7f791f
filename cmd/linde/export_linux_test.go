package main

import (
	"slices"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
)

func expectFailure(m *testkit.Machine, message string, args ...string) {
	m.T.Helper()
	if r := m.Linde(args...); r.Status != 1 || !strings.Contains(r.Stderr, message) || r.Stdout != "" {
		m.T.Errorf("linde %q gave %+v, want a failure with %q", args, r, message)
	}
}

func TestExportIsVerifiedOnAnotherMachine(t *testing.T) {
	t.Parallel()
	m, auditor := testkit.NewMachine(t), testkit.NewMachine(t)
	expectFailure(m, "no receipts yet", "export")
	m.OK(m.Inside("true"))
	auditor.Write("checkpoint", m.OK(m.Linde("export", "checkpoint")))
	m.Inside("git push --force")
	bundle := m.OK(m.Linde("export", "--task", "last"))
	testkit.Contains(t, bundle, "Receipts of 1 task", "blocked       exec      git push --force", "\n== policy sha256:")
	for _, name := range []string{"digest.key", "signing.key"} {
		if strings.Contains(bundle, strings.Split(m.Read(m.State()+"/receipts/"+name), "\n")[1]) {
			t.Errorf("the bundle holds %s", name)
		}
	}
	testkit.Contains(t, m.OK(m.Linde("export", "--since", "1h")), "Receipts of 2 tasks")
	expectFailure(m, "no task that has ended matches", "export", "--until", "1h")

	auditor.Write("bundle", bundle)
	auditor.Write("key", "\ufeff"+strings.ReplaceAll(m.OK(m.Linde("export", "key")), "\n", " \r\n\r\n"))
	auditor.Sh(`sed -i 's/$/\r/' checkpoint; sed 's/$/\r/' bundle > crlf; sed 's/blocked  /allowed  /' bundle > edited; : > empty`)
	testkit.Contains(t, auditor.OK(auditor.Linde("verify", "bundle", "--key", "key", "--checkpoint", "checkpoint")), "intact", "1 other task")
	expectFailure(auditor, "proves nothing", "verify", "bundle")
	expectFailure(auditor, "changed after it was signed", "verify", "edited", "--key", "key")
	expectFailure(auditor, "line ends", "verify", "crlf", "--key", "key")
	expectFailure(auditor, "it is empty", "verify", "bundle", "--key", "key", "--checkpoint", "empty")
	expectFailure(auditor, "no receipts yet", "verify", "--checkpoint", "checkpoint")
	if auditor.Exists(auditor.State()) {
		t.Error("verifying a bundle made a state folder")
	}
}

func TestExportKeyFromCISignsAndReachesNoTask(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	key := strings.TrimSpace(m.OK(m.Linde("export", "new-key")))
	plain := slices.Clip(m.Env)
	m.Env = append(plain, "LINDE_SIGNING_KEY="+key, "CONTROL=control-value")
	m.Write("../ci.pub", m.OK(m.Linde("export", "key")))

	m.SetPolicy("env.pass = ['LINDE_SIGNING_KEY', 'CONTROL']")
	for _, backend := range []string{"namespaces", "landlock"} {
		seen := m.OK(m.Inside("env; cat /proc/$PPID/environ /proc/[0-9]*/environ 2>/dev/null | grep -a -z -e ^CONTROL= -e ^LINDE_ || true",
			"--sandbox", backend, "--env", "LINDE_SIGNING_KEY"))
		if testkit.Contains(t, seen, "control-value"); strings.Contains(seen, key) {
			t.Errorf("the key reached a task on %s", backend)
		}
	}
	m.Write("../bundle", m.OK(m.Linde("export")))
	m.Sh(`! grep -rqF "$LINDE_SIGNING_KEY" ` + m.Root)
	m.OK(m.Linde("verify", "../bundle", "--key", "../ci.pub"))

	m.SetPolicy("[secrets.key]\nfrom = { env = 'LINDE_SIGNING_KEY' }\nenv = 'KEY'\nhosts = ['a.example']\nscope = ['GET /']")
	testkit.Contains(t, m.Inside("true").Stderr, "LINDE_SIGNING_KEY is missing")

	m.Env = append(plain, "LINDE_SIGNING_KEY=")
	expectFailure(m, "not a private key", "export")
	m.Env = plain
	m.Write("../own.pub", m.OK(m.Linde("export", "key")))
	expectFailure(m, "not signed with the key given", "verify", "../bundle", "--key", "../own.pub")
}

func TestPruneIsTheOperators(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.OK(m.Inside("true"))
	for _, command := range []string{"linde prune --before 0s", "linde --before 0s prune", "linde --before=0s prune", "sh -c '" + testkit.Binary() + " prune --before=1d'"} {
		expectHook(m, "deny", "claude-code", shellPayload("claude-code", command))
	}
	expectHook(m, "allow", "claude-code", shellPayload("claude-code", "linde verify"))
	testkit.Contains(t, m.OK(m.Linde("prune", "--before", "1h")), "pruned 0 tasks")
	testkit.Contains(t, m.OK(m.Linde("prune", "--before", "0s")), "pruned 2 tasks")
	if left := m.Sh("ls " + m.State() + "/receipts/tasks"); left != "" {
		t.Errorf("logs are left: %s", left)
	}
	testkit.Contains(t, m.OK(m.Linde("verify")), "intact", "pruned: 2 tasks")
	m.OK(m.Linde("log"))
}
