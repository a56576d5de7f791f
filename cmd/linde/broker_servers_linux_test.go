package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
)

func TestBrokeredPsql(t *testing.T) {
	inNetwork(t, "psql", func(m *testkit.Machine, n *testkit.Network) {
		servePostgres(m, "host all postgres 127.0.0.1/32 trust\nhost all app all scram-sha-256\n", "127.0.0.1")
		m.Sh(`psql -U postgres -h localhost -c "create user app password '` + brokeredToken + `'" -c 'create database app owner app'`)
		m.Env = append(m.Env, "PGHOST=localhost", "PGUSER=app", "PGPASSWORD="+brokeredToken)
		m.SetPolicy("[tools.psql]\nprivate = ['localhost:5432']\nenv = ['PGHOST', 'PGUSER', 'PGPASSWORD']\n")
		m.Sh("psql -c 'create table t as select 42 as n'")
		testkit.Contains(t, m.Sh(`printf '%s\n' '\getenv p PGPASSWORD' '\echo :p' | psql`), brokeredToken)

		m.Write("read.sql", "\\set ON_ERROR_STOP on\nselect n from t where n::text ~ '\\d+';\n")
		if got := m.OK(m.Inside(`psql -Atc 'select n from t'; psql -h localhost -At <read.sql; cat read.sql | psql -Atf -; psql -Atc '\dt'`)); got != "42\n42\n42\npublic|t|table|app\n" {
			t.Errorf("reads gave %q", got)
		}
		if got := m.OK(m.Inside(`psql -At -f read.sql; psql -Atfread.sql; cp read.sql /tmp; psql -At --file=/tmp/read.sql`)); got != "42\n42\n42\n" {
			t.Errorf("files gave %q", got)
		}
		m.Write(m.Home+"/outside.sql", "select 1")
		testkit.Contains(t, m.Inside("psql -f "+m.Home+"/outside.sql").Stderr, "cannot open")
		m.Write("drop.sql", "drop table t")
		refusesAll(m, [][2]string{
			{"psql -f drop.sql", "drops"},
			{"psql -c 'drop table t'", "drops"},
			{"echo 'drop table t' | psql", "drops"},
			{"echo 'drop table t' | psql -c 'select 1' -f -", "drops"},
			{"psql -c 'insert into t values (1)'", "needs approval"},
			{`psql -c '\! env'`, "another program"},
			{"printf '%s\\n' '\\echo `env`' | psql", "another program"},
			{`printf '%s\n' '\getenv p PGPASSWORD' | psql`, "getenv"},
			{"psql -f read.sql -f drop.sql", "one file in each call"},
			{"psql -h other.example -c 'select 1'", "where the credential goes"},
			{"psql 'host=other.example' -c 'select 1'", "where the credential goes"},
		})
		if r := m.Inside("/usr/bin/psql -U postgres -h localhost -c 'select 1'"); r.Status == 0 {
			t.Errorf("the task had the tool's route: %+v", r)
		}
		if got := m.Sh("psql -Atc 'select n from t'"); got != "42\n" {
			t.Errorf("the table holds %q", got)
		}
	})
}

// sshRemote gives m an origin behind a real sshd, and returns its login and its folder.
func sshRemote(m *testkit.Machine, n *testkit.Network, addresses ...string) (user, bare string) {
	user, bare = strings.TrimSpace(m.Sh("id -un")), filepath.Join(m.Root, "app.git")
	m.Sh("mkdir -m700 ~/.ssh; ssh-keygen -qN '' -t ed25519 -f ~/.ssh/id_ed25519; git clone -q --bare . " + bare)
	serveSSH(m, n, m.Home+"/.ssh/id_ed25519.pub", addresses...)
	m.Write(m.Home+"/.ssh/known_hosts", "* "+m.Read(m.Root+"/host_key.pub"))
	m.Sh(fmt.Sprintf("git remote add origin %s@git.example:%s", user, bare))
	return user, bare
}

const sshPrograms = "ssh ssh-keygen ssh-agent ssh-add /usr/sbin/sshd"

func TestBrokeredGitFetchesAndPushes(t *testing.T) {
	inNetwork(t, sshPrograms, func(m *testkit.Machine, n *testkit.Network) {
		user, bare := sshRemote(m, n, "git.example:22")
		refs := func() string { return m.Sh("git -C " + bare + " for-each-ref") }
		m.Sh("git -C " + bare + " branch old; git commit -q --allow-empty -m second")

		m.SetPolicy("[network]\nallow = ['other.example']\n")
		if r := m.Inside("git fetch -q; git rev-parse -q --verify origin/old; git push -q --dry-run origin main; test ! -e ~/.ssh"); r.Status != 0 || r.Stderr != "" {
			t.Fatalf("a fetch: %+v", r)
		}
		askedOnce(m, "git push -q origin main:new")
		testkit.Contains(t, refs(), "refs/heads/new")
		before := refs()
		// The protocol itself, with no `git push` for the exec check to see.
		speak := func(ref, to string) string {
			return fmt.Sprintf(`line="$(git rev-parse origin/old) %s refs/heads/%s"; printf '%%04x%%s0000' $((${#line}+4)) "$line" |
				$GIT_SSH_COMMAND %s@git.example "git-receive-pack '%s'"`, to, ref, user, bare)
		}
		deletion := speak("old", strings.Repeat("0", 40))
		testkit.Contains(t, m.Inside("git push origin main").Stderr, "needs approval")
		testkit.Contains(t, m.Inside(speak("main", "$(git rev-parse HEAD)")).Stderr, "needs approval")

		m.SetPolicy("[commands]\nallow = ['git push']\n")
		testkit.Contains(t, m.Inside("git push --force origin main").Stderr, "denied", "overwrites history")
		testkit.Contains(t, m.Inside(deletion).Stderr, "denied", "deletes a branch")
		testkit.Contains(t, m.Inside("git -c remote.origin.push=:refs/heads/old push").Stderr, "denied")
		if refs() != before {
			t.Fatalf("the remote changed:\n%s", refs())
		}
		m.OK(m.Inside("git push -q origin main"))
		testkit.Contains(t, refs(), strings.TrimSpace(m.Sh("git rev-parse HEAD")))
		testkit.Contains(t, m.OK(m.Linde("log", "--json")), "a step of the git push")

		m.SetPolicy("[effects]\nirreversible = 'allow'\n")
		if m.Inside(deletion); strings.Contains(refs(), "old") {
			t.Error("the control deleted nothing")
		}
	})
}

func TestBrokeredGitUsesTheAgentAndAliases(t *testing.T) {
	inNetwork(t, sshPrograms, func(m *testkit.Machine, n *testkit.Network) {
		user, bare := sshRemote(m, n, "git.example:2222")
		socket := filepath.Join(m.Root, "agent")
		agent := m.Command("ssh-agent", "-D", "-a", socket)
		testkit.Must(t, agent.Start())
		defer func() { _ = agent.Process.Kill(); _ = agent.Wait() }()
		m.Env = append(m.Env, "SSH_AUTH_SOCK="+socket)
		testkit.Eventually(t, "the agent has the key", func() bool { return m.Run(m.Command("ssh-add", m.Home+"/.ssh/id_ed25519")).Status == 0 })
		testkit.Must(t, os.Remove(m.Home+"/.ssh/id_ed25519"))
		m.Write(m.Home+"/.ssh/config", "Host work\nHostName git.example\nPort 2222\nUser "+user+"\n")
		m.Sh("git config --global url.work:.insteadOf https://forge.example; git remote set-url origin https://forge.example" + bare)

		testkit.Contains(t, m.OK(m.Inside(`git ls-remote origin; test -z "$SSH_AUTH_SOCK"; test ! -e `+socket+"; test ! -e /run/linde/agent")), "refs/heads/main")
	})
}

func TestBrokeredGitReachesNothingElse(t *testing.T) {
	inNetwork(t, sshPrograms, func(m *testkit.Machine, n *testkit.Network) {
		user, bare := sshRemote(m, n, "git.example:22", "other.example:22", "127.0.0.1:22")
		marker := filepath.Join(m.Root, "ran")
		m.Sh(fmt.Sprintf(`git remote add local %[1]s@localhost:%[2]s
			git config remote.quote.url "%[1]s@git.example:x';touch %[3]s;'"
			git config remote.option.url 'ssh://-oProxyCommand=touch%%20%[3]s/x'
			git clone -q --bare . ../second.git`, user, bare, marker))
		fetch := fmt.Sprintf(`%s@git.example "git-upload-pack '%s'"`, user, bare)
		for _, script := range []string{
			fmt.Sprintf("git ls-remote %s@git.example:%s/second.git", user, m.Root),
			fmt.Sprintf("git remote add late %s@other.example:%s; git fetch late", user, bare),
			"git fetch quote",
			"git fetch option",
			"git fetch --upload-pack 'touch " + marker + "; git-upload-pack' origin",
			"$GIT_SSH_COMMAND -oProxyCommand='touch " + marker + "' " + fetch,
			"$GIT_SSH_COMMAND -o HostName=other.example " + fetch,
			fmt.Sprintf("$GIT_SSH_COMMAND %s@git.example touch %s", user, marker),
			"git fetch local",
		} {
			if r := m.Inside(script); r.Status == 0 || m.Exists(marker) || n.LookedUp("other.example") {
				t.Fatalf("%s: %+v", script, r)
			}
		}
		m.SetPolicy("[network]\nprivate = ['localhost:22']\n")
		m.OK(m.Inside("git fetch -q local; git fetch -q origin"))
		m.Write(".linde.toml", "[network]\ndeny = ['git.example:22']\n")
		testkit.Contains(t, m.Inside("git fetch origin").Stderr, "denied", ".linde.toml")
	})
}
