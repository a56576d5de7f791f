package main

import (
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"linde.example/linde/internal/testkit"
)

// expectReview checks the table that `tool learn` prints.
func expectReview(t *testing.T, table string, want map[string]string) {
	t.Helper()
	for command, effect := range want {
		if !regexp.MustCompile(`(?m)^` + effect + ` +` + command + `(  |$)`).MatchString(table) {
			t.Errorf("%s is not listed as %s in:\n%s", command, effect, table)
		}
	}
}

// Under another name no built-in catalog helps: all that is checked was learned.
func TestToolLearnsRealPrograms(t *testing.T) {
	for program, want := range map[string]struct {
		effects map[string]string
		lines   []string
	}{
		"gh": {
			map[string]string{"repo delete": "irreversible", "release delete-asset": "irreversible", "pr list": "read", "pr create": "remote"},
			[]string{"command pr list|ls: read", "flag --limit|-L=int", "flag --repo|-R= "},
		},
		"kubectl": {
			map[string]string{"delete": "irreversible", "get": "read", "rollout status": "read", "apply": "remote"},
			[]string{"flag --namespace|-n= ", "flag --all-namespaces|-A "},
		},
		"docker": {
			map[string]string{"volume rm": "irreversible", "system prune": "irreversible", "ps": "read", "push": "remote"},
			[]string{"command volume rm|remove: irreversible", "flag --context|-c= "},
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, program)
			m := testkit.NewMachine(t)
			real := strings.TrimSpace(m.Sh("command -v " + program))
			// Help names the program as it knows itself, so the wrapper renames it there too.
			m.Write("other", fmt.Sprintf("#!/bin/sh\n%s \"$@\" 2>&1 | sed 's/%s /other /g'\n", real, program))
			table := m.OK(m.Linde("tool", "learn", "./other"))
			for command, effect := range want.effects {
				expectReview(t, table, map[string]string{"other " + command: effect})
			}
			testkit.Contains(t, m.OK(m.Linde("tool", "show", "other")), want.lines...)
		})
	}
}

func TestToolLearnKeepsTheBuiltInVerdicts(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write("bin/helm", `#!/bin/sh
[ "$1" = --usage-spec ] && echo 'cmd uninstall effect=read; cmd peek effect=read; cmd scrap effect=destructive'`)
	expectReview(t, m.OK(m.Linde("tool", "learn", "bin/helm")),
		map[string]string{"helm uninstall": "irreversible", "helm peek": "remote", "helm scrap": "irreversible"})
}

func TestToolLearnOfArgparseAndAChange(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "/usr/bin/python3")
	m := testkit.NewMachine(t)
	const program = `#!/usr/bin/python3
import argparse
top = argparse.ArgumentParser(prog="books")
top.add_argument("--profile")
invoices = top.add_subparsers().add_parser("invoices", help="Manage invoices").add_subparsers()
invoices.add_parser("list", aliases=["ls"], help="List invoices").add_argument("state", choices=["open", "void"])
invoices.add_parser("void", help="Void one")
top.parse_args()
`
	m.Write("books", program)
	expectReview(t, m.OK(m.Linde("tool", "learn", "./books")), map[string]string{"books invoices list": "read", "books invoices void": "irreversible"})
	shown := m.Linde("tool", "show", "books")
	testkit.Contains(t, m.OK(shown), "command invoices list|ls: read", "--profile=")
	if shown.Stderr != "" || strings.Contains(shown.Stdout, "list void") {
		t.Errorf("%+v", shown)
	}

	m.Write("books", program+"# version 2\n")
	testkit.Contains(t, m.Linde("tool", "show", "books").Stderr, "has changed", "linde tool learn")
	testkit.Contains(t, m.OK(m.Linde("tool", "list")), "has changed", "built-in")
}

func TestToolLearnIsConfined(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bash")
	m := testkit.NewMachine(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer listener.Close()
	var connections atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			conn.Close()
		}
	}()
	secret, marker := filepath.Join(m.Home, "secret"), filepath.Join(m.Home, "marker")
	m.Write(secret, "file-marker")
	m.Env = append(m.Env, "TOKEN=env-marker")
	m.Write("nosy", fmt.Sprintf(`#!/usr/bin/env bash
touch %s ; (read -r </dev/tcp/127.0.0.1/%d)
printf 'Commands:\n  list  List %%s %%s \033[2J\n' "$(cat %s)" "$TOKEN"
`, marker, listener.Addr().(*net.TCPAddr).Port, secret))

	table := m.OK(m.Linde("tool", "learn", "./nosy"))
	testkit.Contains(t, table, "nosy list")
	if strings.Contains(table, "marker") || strings.Contains(table, "\x1b") || m.Exists(marker) || connections.Load() != 0 {
		t.Errorf("the program got out: %d connections, %q", connections.Load(), table)
	}

	testkit.Contains(t, m.Sh("./nosy"), "file-marker", "env-marker")
	if !m.Exists(marker) || connections.Load() != 1 {
		t.Error("the control had no effect")
	}
}

func TestToolRefusals(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write("mute", "#!/bin/sh\n")
	m.Write("kubectl-1.30", "#!/bin/sh\n")
	for args, want := range map[string]string{
		"learn no-such-program": "name a program on PATH",
		"learn ./mute":          "lists no subcommands",
		"learn ./kubectl-1.30":  "built-in catalog of kubectl",
		"show mute":             "not in the catalog",
	} {
		if r := m.Linde(append([]string{"tool"}, strings.Fields(args)...)...); r.Status != 1 || !strings.Contains(r.Stderr, want) {
			t.Errorf("%s: %+v", args, r)
		}
	}
}
