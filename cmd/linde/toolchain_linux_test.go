package main

import (
	"path/filepath"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
)

func prependPath(m *testkit.Machine, dirs ...string) {
	m.Env[0] = "PATH=" + strings.Join(dirs, ":") + ":" + strings.TrimPrefix(m.Env[0], "PATH=")
}

func TestToolchainsUnderHomeWorkWithoutTheirCredentials(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	for name, content := range map[string]string{
		".pyenv/shims/snake":                          "#!/bin/sh\nexec ~/.pyenv/versions/3/bin/snake",
		".pyenv/versions/3/bin/snake":                 "#!/bin/sh\necho snake",
		".nvm/versions/node/v9/bin/knot":              "#!/bin/sh\ncat ~/.nvm/versions/node/v9/lib/node_modules/knot",
		".nvm/versions/node/v9/lib/node_modules/knot": "knot\n",
		".nvm/versions/node/v9/etc/npmrc":             "canary",
		".cargo/bin/rustup":                           "#!/bin/sh\ncat ~/.rustup/toolchains/stable",
		".cargo/credentials.toml":                     "canary",
		".rustup/toolchains/stable":                   "crab\n",
		".local/share/pipx/venvs/app/bin/app":         "#!/bin/sh\necho app",
		".local/share/pipx/venvs/app/pyvenv.cfg":      "",
		".local/share/keyrings/login":                 "canary",
		"project/bin/tool":                            "#!/bin/sh\necho tool",
		"project/source":                              "canary",
		"loose":                                       "canary",
	} {
		m.Write(filepath.Join(m.Home, name), content)
	}
	m.Sh("cd; mkdir .local/bin; ln -s ~/.local/share/pipx/venvs/app/bin/app .local/bin; ln -s versions/node/v9 .nvm/current")
	for _, dir := range []string{".pyenv/shims", ".nvm/current/bin", ".cargo/bin", ".local/bin", "project/bin", "."} {
		prependPath(m, filepath.Join(m.Home, dir))
	}
	if got := m.OK(m.Inside("snake; knot; rustup; app; tool")); got != "snake\nknot\ncrab\napp\ntool\n" {
		t.Errorf("got %q", got)
	}
	onlyOutside(t, m, "grep -rs 'can[a]ry' ~")
	onlyOutside(t, m, "touch ~/.pyenv/shims/planted")

	// Installing a tool works, and stays in the private HOME.
	m.OK(m.Inside("cp /bin/true ~/.cargo/bin/installed; rm ~/.cargo/bin/rustup"))
	m.OK(m.Inside("installed"))
	if m.Exists(m.Home+"/.cargo/bin/installed") || !m.Exists(m.Home+"/.cargo/bin/rustup") {
		t.Error("the operator's folder changed")
	}
}

func TestToolchainLinksInTheRepositoryWidenNothing(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write("../private/bin/program", "#!/bin/sh\necho canary")
	m.Sh("ln -s ../private/bin bin; ln -s repo/bin ../through")
	prependPath(m, m.Repo+"/bin", m.Root+"/through")
	onlyOutside(t, m, "program")
	if r := m.Linde("run", "--", "program"); r.Status < 126 || r.Stdout != "" {
		t.Errorf("got %+v", r)
	}
}

func TestHomeIsPrivateAndKeptForEachRepository(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.OK(m.Inside("echo warm > ~/cache"))
	m.Sh(`test ! -e ~/cache
		git worktree add -q ../linked; cd ../linked; linde run -- grep -q warm ~/cache
		git init -q ../second; cd ../second; linde run -- test ! -e ~/cache`)

	// Links that a task leaves in its HOME do not lead linde's own writes out.
	m.Write("../victim/keep", "untouched")
	m.OK(m.Inside("cd; rm -rf .gitconfig .config; ln -s " + m.Root + "/victim/keep .gitconfig; ln -s " + m.Root + "/victim .config"))
	m.Sh("git config --global user.name Changed; mkdir -p ~/.config/git; echo '*.tmp' > ~/.config/git/ignore")
	testkit.Contains(t, m.OK(m.Inside("git config user.name; git check-ignore a.tmp")), "Changed")
	if got := m.Sh("ls -A ../victim; cat ../victim/keep"); got != "keep\nuntouched" {
		t.Errorf("the victim holds %q", got)
	}
}

func TestSettingsComeAlongWithoutSecrets(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "go", "npm")
	m := testkit.NewMachine(t)
	m.Write(m.Home+"/.gitconfig", "\ufeff[user]\r\nname = Test\r\n[alias]\r\nst = status\r\n[commit]\r\ngpgsign = true\r\n"+
		"[github]\ntoken = canary\n[http]\nextraHeader = Authorization: canary\n[url \"https://canary@git.example/\"]\ninsteadOf = https://git.example/\n"+
		"[includeIf \"gitdir:"+m.Repo+"/\"]\npath = work.inc\n")
	m.Write(m.Home+"/work.inc", "[user]\nemail = work@example.com\n")
	m.Write(m.Home+"/.npmrc", "registry=https://user:canary@npm.example/\n//npm.example/:_authToken=canary\n; old token canary\nsave-exact=true\n")
	m.Write(m.Home+"/.config/go/env", "GOPRIVATE=corp.example\nGOPROXY=https://canary@go.example,direct\n")
	got := m.OK(m.Inside("git config user.email; git st >/dev/null; git commit -q --allow-empty -m unsigned; npm config get registry save-exact; go env GOPRIVATE GOPROXY"))
	testkit.Contains(t, got, "work@example.com", "https://npm.example/", "save-exact=true", "corp.example", "https://go.example,direct")
	onlyOutside(t, m, "grep -rs 'can[a]ry' ~")

	m.OK(m.Inside("git config --global alias.mine log"))
	m.OK(m.Inside("git mine >/dev/null"))
}

func TestGoBuildsAndTestsWithAWarmCache(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "go")
	m := testkit.NewMachine(t)
	m.Write("go.mod", "module sample\n\ngo 1.21\n")
	m.Write("main.go", "package main\n\nfunc main() { println(\"built\") }\n")
	m.Write("main_test.go", "package main\n\nimport \"testing\"\n\nfunc TestDir(t *testing.T) { t.Log(t.TempDir()) }\n")
	const script = "go build -o sample . && ./sample 2>&1 && go test -vet=off ./..."
	if first := m.OK(m.Inside(script)); strings.Contains(first, "(cached)") {
		t.Errorf("the cache was not private: %s", first)
	}
	testkit.Contains(t, m.OK(m.Inside(script)), "built", "(cached)")
}

func TestNodeAndNpmWork(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node", "npm")
	m := testkit.NewMachine(t)
	m.Write("dep/package.json", `{"name": "dep", "version": "1.0.0"}`)
	m.Write("dep/index.js", `module.exports = "dependency"`)
	m.Write("package.json", `{"scripts": {"test": "node test.js"}, "dependencies": {"dep": "file:dep"}}`)
	m.Write("test.js", `
		const net = require("net")
		console.log(require("dep"), require("child_process").execSync("echo child").toString())
		for (const address of [{path: require("os").tmpdir() + "/own.sock"}, {host: "localhost", port: 0}]) {
			const server = net.createServer(c => { c.end("served " + Object.keys(address)[0]); server.close() })
			server.listen(address, () => net.connect({...address, port: server.address().port}).pipe(process.stdout))
		}`)
	testkit.Contains(t, m.OK(m.Inside("npm install --offline --no-audit && npm test")), "dependency child", "served path", "served host")
}

func TestPythonWorks(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	m := testkit.NewMachine(t)
	m.Write("work.py", `
import asyncio, multiprocessing, os, pty, sys
async def main():
    child = await asyncio.create_subprocess_exec("true")
    return await child.wait(), await asyncio.to_thread(abs, -1)
if __name__ == "__main__":
    with multiprocessing.Pool(2) as pool:
        print(pool.map(abs, [-1, -2]), asyncio.run(main()), os.ttyname(pty.openpty()[1]), sys.prefix)
`)
	testkit.Contains(t, m.OK(m.Inside("python3 -m venv .venv && .venv/bin/pip --version && .venv/bin/python work.py")), "[1, 2] (0, 1) /dev/pts/", m.Repo+"/.venv")
}

func TestOddArgumentsArriveWhole(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	args := []string{"", "a b", "\xff\xfe", strings.Repeat("x", 100_000), strings.Repeat("y", 100_000), strings.Repeat("z", 100_000)}
	if got := m.OK(m.Linde(append([]string{"run", "--", "printf", "%s,"}, args...)...)); got != strings.Join(args, ",")+"," {
		t.Errorf("got %d bytes", len(got))
	}
	m.OK(m.Inside(`cat <<-EOF | bash
		diff <(echo a) <(echo a) && exec /proc/self/exe -c true
	EOF`))
}
