package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"linde.example/linde/internal/testkit"
)

// ranNothing checks that a run whose script was `touch ran` was refused for the given cause.
func ranNothing(m *testkit.Machine, r testkit.Result, cause ...string) {
	m.T.Helper()
	if r.Status != 125 || m.Exists("ran") {
		m.T.Errorf("want status 125 and nothing run, got %+v", r)
	}
	testkit.Contains(m.T, r.Stderr, cause...)
}

func TestPolicyFaultsRunNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ text, cause string }{
		"misspelt":     {"[network]\nalow = []\n", `.linde.toml:2: unknown key "network.alow"; did you mean "network.allow"?`},
		"instructions": {"[instructions]\nfiles = [\"../outside\"]\n", "the operator owns"},
		"emptied":      {"instructions.files = []\n", "the operator owns"},
		"secrets":      {"[secrets.a]\nfrom = { command = \"touch ran\" }\n", "the operator owns"},
		"tools":        {"[tools.a]\n", "the operator owns"},
		"fifo":         {"", "not a regular file"},
		"link":         {"", "escapes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := testkit.NewMachine(t)
			m.Write("../outside", "private-marker = 1\n")
			switch name {
			case "fifo":
				testkit.Must(t, syscall.Mkfifo(m.Path(".linde.toml"), 0o644))
			case "link":
				testkit.Must(t, os.Symlink("../outside", m.Path(".linde.toml")))
			default:
				m.Write(".linde.toml", c.text)
			}
			refused := m.Inside("touch ran")
			ranNothing(m, refused, c.cause, "--no-repo-policy")
			if shown := m.Linde("policy", "show"); shown.Status != 125 || shown.Stderr != refused.Stderr || strings.Contains(shown.Stderr, "private-marker") {
				t.Errorf("policy show: %+v", shown)
			}

			m.OK(m.Inside("touch ran", "--no-repo-policy"))
			if starts := loggedStarts(m); !m.Exists("ran") || starts[len(starts)-1].Launch.SkippedPolicy != m.Path(".linde.toml") {
				t.Errorf("going on without the file: %+v", starts)
			}
		})
	}
}

func TestPolicyThatCannotBeReadRunsNothing(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	ranNothing(m, m.Inside("touch ran", "--policy", "missing.toml"), "missing.toml: cannot read")
	ranNothing(m, m.Inside("touch ran", "--allow-host", "https://a.test/"), "--allow-host", "no scheme")
	ranNothing(m, m.Inside("touch ran", "--read", "../missing"), "does not exist")
	if os.Geteuid() != 0 { // root reads everything
		m.SetPolicy("")
		testkit.Must(t, os.Chmod(filepath.Join(m.Home, ".config/linde"), 0))
		ranNothing(m, m.Inside("touch ran"), "permission denied")
	}
}

func TestPolicyOfARepositoryGrantsNothing(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	outside := filepath.Join(m.Root, "outside")
	m.Write(outside+"/file", "file-marker\n")
	m.Env = append(m.Env, "TOKEN=env-marker")
	rules := fmt.Sprintf("files.write = [%q]\nenv = { pass = ['TOKEN'], set = { SET = 'set-marker' } }\n", outside)
	script := "env; cat " + outside + "/file || true; touch " + outside + "/made || true"

	m.Write(".linde.toml", rules)
	if out := m.OK(m.Inside(script)); strings.Contains(out, "-marker") || m.Exists(outside+"/made") {
		t.Errorf("the repository got what it asked for:\n%s", out)
	}
	narrowed := loggedStarts(m)[0].Launch.Narrowed
	for _, d := range narrowed {
		if d.Requested == "" || d.Effective != "left out" || !strings.Contains(d.Reason, "can only narrow") || d.Rule.Line == 0 {
			t.Errorf("the receipt says %+v", d)
		}
	}
	if len(narrowed) != 3 {
		t.Errorf("the receipt has %+v", narrowed)
	}

	m.SetPolicy(rules) // the control: the same words from the operator
	testkit.Contains(t, m.OK(m.Inside(script)), "file-marker", "env-marker", "set-marker")
	if !m.Exists(outside + "/made") {
		t.Error("the operator's grant is not writable")
	}
}

func TestPolicyOfARepositoryNarrows(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write("certs/a.pem", "pem-marker")
	m.Env = append(m.Env, "TOKEN=env-marker")
	m.Write(".linde.toml", "files = { workspace = 'read', deny = ['certs/*.pem'] }\nenv.pass = []\n")
	const script = "env; cat certs/a.pem || true; touch ran || true"
	narrowed := m.Inside(script, "--env", "TOKEN", "--write", ".")
	if strings.Contains(m.OK(narrowed), "-marker") || m.Exists("ran") {
		t.Errorf("%+v", narrowed)
	}
	testkit.Contains(t, narrowed.Stderr, "TOKEN", ".linde.toml:2")
	testkit.Contains(t, m.OK(m.Inside(script+"; ls", "--env", "TOKEN", "--no-repo-policy")), "pem-marker", "env-marker", "\nran\n")
}

func TestPolicyIsOutOfATasksReach(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	const rules = "# policy-marker\n"
	user := filepath.Join(m.Home, ".config/linde/policy.toml")
	m.SetPolicy(rules)
	m.Write("ci/policy.toml", rules)
	m.Write("ci/other.toml", rules)
	out := m.OK(m.Inside("cat "+user+" || true; ls "+m.State()+" || true; for f in "+user+" ci/*.toml; do (echo 'shell = true' >> $f) || true; done; mv ci moved || true",
		"--policy", "ci/policy.toml", "--write", m.Home, "--write", filepath.Dir(user), "--read", filepath.Join(m.Home, ".config")))
	if out != "" || m.Read(user) != rules || m.Read("ci/policy.toml") != rules || m.Read("ci/other.toml") == rules {
		t.Errorf("the task reached a policy, or not the file beside it: %s", out)
	}

	// A repository's own settings move nothing, and the operator's cannot point into it.
	m.Write(".env", "XDG_CONFIG_HOME="+m.Repo+"\n")
	m.Write("linde/policy.toml", "env.set.PLANTED = '1'\n")
	env := m.Env
	m.Env = append(env, "XDG_CONFIG_HOME=.")
	m.OK(m.Inside(`test -z "$PLANTED"`))
	for _, variable := range []string{"XDG_CONFIG_HOME=", "XDG_STATE_HOME="} {
		m.Env = append(env, variable+m.Repo)
		ranNothing(m, m.Inside("touch ran"), "linde's own")
	}
}

// The organization's file is put in place only in a private mount namespace.
func TestPolicyOfTheOrganizationIsACeiling(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bwrap")
	m := testkit.NewMachine(t)
	m.Env = append(m.Env, "KEPT=kept-marker", "TOKEN=env-marker")
	m.SetPolicy("env.pass = ['KEPT', 'TOKEN']\n")
	m.Write("../organization.toml", "env.pass = ['KEPT']\n")
	args := []string{"--dev-bind", "/", "/", "--tmpfs", "/etc", "--ro-bind", m.Path("../organization.toml"), "/etc/linde/policy.toml"}
	governed := m.Run(m.Command("bwrap", append(args, "linde", "run", "--env", "TOKEN", "--", "env")...))
	if out := m.OK(governed); strings.Contains(out, "env-marker") || !strings.Contains(out, "kept-marker") {
		t.Errorf("%+v", governed)
	}
	testkit.Contains(t, governed.Stderr, "/etc/linde/policy.toml:1", "administrator")
	testkit.Contains(t, m.OK(m.Inside("env")), "env-marker")
}
