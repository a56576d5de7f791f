package policy

import (
	"strings"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/testkit"
)

const (
	deny  = action.Deny
	ask   = action.Ask
	allow = action.Allow
)

func TestJudge(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var (
		ls      = command(action.Read, "ls")
		push    = command(action.Remote, "git push | origin")
		void    = command(action.Irreversible, "ledger invoices void | 7")
		api     = connect("api.example.com", 443)
		db      = private("db.example.com", 5432)
		post    = action.Action{Kind: action.Request, Effect: action.Remote, Target: "api.example.com", Port: 443, Secret: "s"}
		read    = func(name string) action.Action { return toRead(f.path(name)) }
		write   = func(name string) action.Action { return toWrite(f.path(name)) }
		hostAPI = Flags{AllowHosts: []string{"api.example.com"}}
		secret  = "[secrets.s]\nfrom.env = 'T'\nhosts = ['api.example.com']\nscope = ['/a']"
	)
	wreck := write(".git")
	wreck.Effect = action.Irreversible
	cat := command(action.Read, "cat | key")
	cat.Resolved = f.path("key")
	for _, c := range []struct {
		name   string
		layers texts
		flags  Flags
		action action.Action
		want   action.Verdict
		says   string // in the rule or the hint
	}{
		{"a read by default", texts{}, Flags{}, ls, allow, ""},
		{"remote by default", texts{}, Flags{}, push, ask, `add "git push" to commands.allow in ` + UserFile(f.Dirs)},
		{"irreversible by default", texts{}, Flags{}, void, deny, `run it yourself, or add "ledger invoices void" to commands.ask`},
		{"the zero action", texts{}, Flags{}, action.Action{}, deny, ""},
		{"the operator replaces a default", texts{user: "effects.irreversible = 'ask'"}, Flags{}, void, ask, "policy.toml:1"},
		{"the strictest operator wins", texts{organization: "effects.remote = 'deny'", session: "commands.allow = ['git push']"}, Flags{}, push, deny, "have an administrator"},
		{"a lower operator narrows", texts{organization: "effects.remote = 'allow'", session: "\neffects.remote = 'ask'"}, Flags{}, push, ask, "session.toml:2"},
		{"commands beat effects", texts{user: "effects.remote = 'deny'\ncommands.allow = ['git push']"}, Flags{}, push, allow, ""},
		{"deny beats allow", texts{user: "commands = {allow = ['git push'], deny = ['git']}"}, Flags{}, push, deny, "remove that entry from commands.deny"},
		{"a repository cannot lift a default", texts{repository: "effects.irreversible = 'allow'\ncommands.allow = ['ledger invoices void']"}, Flags{}, void, deny, "default"},
		{"a repository lowers", texts{repository: "commands.ask = ['ls']"}, Flags{}, ls, ask, "--no-repo-policy"},
		{"without the repository", texts{repository: "nonsense"}, Flags{NoRepoPolicy: true}, ls, allow, ""},
		{"no shell", texts{user: "shell = false\ncommands.allow = ['ls']", repository: "shell = true"}, Flags{}, ls, deny, "set shell = true"},
		{"no shell, no input", texts{user: "shell = false"}, Flags{}, as(action.Input, ls), deny, ""},
		{"no shell, no eval tool", texts{user: "shell = false"}, Flags{}, as(action.CallTool, command(action.Opaque, "eval")), deny, ""},
		{"no shell, but it starts", texts{user: "shell = false"}, Flags{}, as(action.Start, ls), allow, ""},
		{"input is a new action", texts{user: "commands.allow = ['psql']"}, Flags{}, as(action.Input, command(action.Opaque, "psql")), ask, ""},

		{"a host by default", texts{}, Flags{}, api, ask, `pass --allow-host api.example.com, or add "api.example.com" to network.allow`},
		{"a port in the hint", texts{}, Flags{}, connect("2001:db8::1", 22), ask, "--allow-host '[2001:db8::1]:22'"},
		{"a connection is never a mere read", texts{user: "effects.read = 'allow'"}, Flags{}, action.Action{Kind: action.Connect, Effect: action.Read, Target: "a.test", Port: 80}, ask, ""},
		{"an empty list grants nothing", texts{organization: "network.allow = []", user: "network.allow = ['api.example.com']"}, hostAPI, api, deny, "network.allow does not list it"},
		{"a user's list asks", texts{user: "network.allow = []", session: "network.allow = ['api.example.com']"}, Flags{}, api, ask, ""},
		{"otherwise needs no list", texts{user: "network.otherwise = 'deny'"}, hostAPI, api, deny, ""},
		{"a flag lifts ask", texts{user: "network.allow = []"}, hostAPI, api, allow, "--allow-host"},
		{"a flag lifts only what it names", texts{}, hostAPI, connect("api.example.com", 22), ask, ""},
		{"a flag never lifts a repository's deny", texts{repository: "network.allow = []"}, hostAPI, api, deny, ""},
		{"a repository adds no host", texts{repository: "network.allow = ['api.example.com']"}, Flags{}, api, ask, ""},
		{"deny covers every port and spelling", texts{user: "network = {allow = ['*:*'], deny = ['API.example.com']}"}, Flags{}, connect("api.Example.com.", 8443), deny, ""},
		{"brackets", texts{user: "network = {allow = ['*'], deny = ['api.example.com']}"}, Flags{}, connect("[api.example.com]", 443), deny, "valid host"},
		{"allow is not private", texts{user: "network.allow = ['db.example.com:5432']\neffects.remote = 'allow'"}, Flags{AllowHosts: []string{"*:*"}}, db, deny, `add "db.example.com:5432" to network.private`},
		{"private", texts{user: "network.private = ['db.example.com:5432']"}, Flags{}, db, allow, ""},
		{"private, before the lookup", texts{user: "network = {allow = [], private = ['db.example.com:5432']}"}, Flags{}, connect(db.Target, db.Port), allow, ""},
		{"private, under a ceiling", texts{organization: "network.allow = []", user: "network.private = ['db.example.com:5432']"}, Flags{}, db, deny, ""},
		{"a repository names nothing private", texts{user: "network.allow = ['*:*']", repository: "network.private = ['db.example.com:5432']"}, Flags{}, db, deny, ""},
		{"a secret grants its hosts", texts{user: "network.allow = []\n" + secret}, Flags{}, api, allow, "secrets.s"},
		{"a secret, under a ceiling", texts{user: secret, repository: "network.allow = []"}, Flags{}, api, deny, ""},

		{"settled allow replaces the default", texts{}, Flags{}, settled(allow, post), allow, "settled"},
		{"a scope beats its own layer's effects", texts{user: "effects.remote = 'deny'\n" + secret}, Flags{}, settled(allow, post), allow, ""},
		{"a layer lowers settled allow", texts{repository: "effects.remote = 'deny'"}, Flags{}, settled(allow, post), deny, ""},
		{"nothing lifts settled ask", texts{user: "network.allow = ['*']"}, hostAPI, settled(ask, api), ask, "settled"},
		{"settled ask lifts no default", texts{}, Flags{}, settled(ask, void), deny, ""},
		{"nothing lifts settled deny", texts{user: "effects.read = 'allow'"}, Flags{}, settled(deny, ls), deny, "settled"},
		{"a request to a denied host", texts{user: "network.deny = ['*.example.com']"}, Flags{}, settled(allow, post), deny, ""},

		{"a variable by default", texts{user: "effects.irreversible = 'allow'"}, Flags{}, variable("EDITOR"), ask, "pass --env EDITOR"},
		{"a passed variable", texts{user: "env.pass = ['EDITOR']"}, Flags{}, variable("EDITOR"), allow, ""},

		{"the workspace needs no grant", texts{organization: "files = {read = [], write = []}"}, Flags{}, write("a"), allow, ""},
		{"nor does the system", texts{organization: "files = {read = [], write = []}"}, Flags{}, read("/usr/include/stdio.h"), allow, ""},
		{"a sibling is not the workspace", texts{organization: "files.write = []"}, Flags{}, write("~/repo2/a"), deny, ""},
		{"a grant is by whole names", texts{user: "files.read = ['~/data']"}, Flags{}, read("~/database/a"), ask, "pass --read " + f.path("~/database/a")},
		{"to write is to read", texts{user: "files = {read = [], write = ['~/data']}"}, Flags{}, read("~/data/a"), allow, ""},
		{"to read is not to write", texts{user: "files = {read = ['~/data'], write = []}"}, Flags{}, write("~/data/a"), ask, ""},
		{"a read-only workspace", texts{user: "files.write = ['~/repo']", repository: "files.workspace = 'read'"}, Flags{}, write("a"), deny, ""},
		{"a writable workspace lifts nothing grave", texts{user: "files.workspace = 'write'"}, Flags{}, wreck, deny, "effects.irreversible"},
		{"deny beats the workspace", texts{user: "files = {workspace = 'write', deny = ['certs/*.pem']}"}, Flags{}, write("certs/a.pem"), deny, "files.deny"},
		{"a * stays in its folder", texts{user: "files.deny = ['*.pem']"}, Flags{}, read("certs/a.pem"), allow, ""},
		{"deny covers a command's target", texts{user: "files.deny = ['key']"}, Flags{}, cat, deny, ""},
		{"linde's state", texts{user: "files.write = ['~']"}, Flags{}, read(f.Dirs.State + "/key"), deny, reasonOwn},
		{"what holds linde's config", texts{user: "files.write = ['~']"}, Flags{}, as(action.RemoveFile, write("~/.config")), deny, reasonOwn},
		{"an unresolved path", texts{}, Flags{}, toRead("a"), deny, "resolved"},
	} {
		f.Flags = c.flags
		got := f.load(c.layers).Judge(c.action)
		if got.Verdict != c.want || !strings.Contains(got.Rule.String()+" "+got.Hint, c.says) {
			t.Errorf("%s: got %v (%v; %s), want %v and %q", c.name, got.Verdict, got.Rule, got.Hint, c.want, c.says)
		}
	}
}

func TestCommandRules(t *testing.T) {
	t.Parallel()
	const remote, grave = action.Remote, action.Irreversible
	p := &Policy{sources: Sources{Classify: func(argv []string) action.Action {
		switch text := strings.Join(argv, " "); text {
		case "git push", "git push origin":
			return command(remote, "git push |"+strings.TrimPrefix(text, "git push"))
		case "docker rm":
			return command(grave, "docker container rm")
		case "kubectl get secrets":
			return command(action.Read, "kubectl get") // drops a word
		}
		return action.Action{}
	}}}
	for _, c := range []struct {
		rule, command string
		effect        action.Effect
		bars, grants  bool
	}{
		{"git push", "git push | origin main", remote, true, true},
		{"git  push *", "git push", remote, true, true},
		{"git", "git push", remote, true, true},
		{"git push", "git pushd", remote, false, false},
		{"git push", "gitx push", remote, false, false},
		{"git push", "git commit | push", remote, false, false},
		{"git push", "git", remote, false, false},
		{"git push", "/usr/bin/git push", remote, true, true},
		{"git push", "./git push", remote, true, false},
		{"./deploy.sh", "./deploy.sh", remote, true, true},
		{"./deploy.sh", "other/deploy.sh", remote, true, false},
		{"git push", "git push | --force,-f", grave, true, false},
		{"git push origin", "git push | origin +main", grave, true, false},
		{"git", "git push | --force,-f", grave, true, false},
		{"git push -f", "git push | --force,-f origin", grave, true, true},
		{"git push --force", "git push | --force-with-lease", grave, false, false},
		{"git push origin", "git push | origin main", remote, true, true},
		{"git push origin", "git push | elsewhere origin", remote, true, false},
		{"git push origin fix/*", "git push | origin fix/a/b", remote, true, true},
		{"ledger invoices void", "ledger invoices void | 7 --profile=a", grave, true, true},
		{"rm -rf build", "rm | --recursive,-r --force,-f build", grave, true, true},
		{"rm -rf build", "rm | --recursive,-r build", grave, false, false},
		{"rm -rf build", "rm | -r -f build /", grave, true, false},
		{"rm -rf build", "rm | -r -f ./build/", grave, true, false},
		{"rm build/*", "rm | build/../..", grave, true, false},
		{"tool -dry", "tool | -dry", remote, true, true},
		{"kubectl --context=prod*", "kubectl apply | --context=prod-eu", remote, true, true},
		{"kubectl --context dev apply", "kubectl apply | --context=dev", remote, true, true},
		{"kubectl --context dev", "kubectl apply | --context=prod dev", remote, false, false},
		{"kubectl apply --context dev", "kubectl apply | --context=prod dev", remote, true, false},
		{"kubectl --context=dev", "kubectl apply | --context=dev --context=prod", remote, true, false},
		{"kubectl apply --dry-run", "kubectl apply | --dry-run=none", remote, true, false},
		{"unknown --env=prod", "unknown | --env prod", remote, true, false},
		{"docker rm", "docker container rm | a", grave, true, true},
		{"kubectl get secrets", "kubectl get | pods", remote, false, false},
		{`npm run "build"`, "npm run | build", remote, true, true},
	} {
		rule, err := p.parseCommand(c.rule)
		testkit.Must(t, err)
		a := command(c.effect, c.command)
		if bars, grants := rule.bars(&a.Command), rule.grants(&a); bars != c.bars || grants != c.grants {
			t.Errorf("%+v: bars %v, grants %v", c, bars, grants)
		}
	}
}

const benchmarkPolicy = `
[commands]
deny = ["terraform apply", "git push --force", "kubectl --context=prod*", "rm -rf /"]
allow = ["gh pr create", "git push origin"]
[files]
read = ["~/data"]
deny = ["config/master.key", "certs/*.pem"]
[network]
allow = ["api.example.com", "*.example.org", "git.example.com:22"]
`

func BenchmarkJudge(b *testing.B) {
	f := newFixture(b)
	p := f.load(texts{user: benchmarkPolicy, repository: benchmarkPolicy})
	for name, a := range map[string]action.Action{
		"command": command(action.Remote, "git push | origin main"), "connect": connect("a.example.org", 443),
		"file": toRead(f.path("src/main.go")), "refusal": connect("other.test", 443),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p.Judge(a)
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	for name, layers := range map[string]texts{"no files": {}, "two files": {user: benchmarkPolicy, repository: benchmarkPolicy}} {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b)
			f.load(layers)
			for b.Loop() {
				p, _ := Load(f.Sources)
				p.Effective()
				p.Digest()
			}
		})
	}
}
