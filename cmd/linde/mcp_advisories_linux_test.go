package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"

	"linde.example/linde/internal/testkit"
)

// These tests hold `mcp serve` to the nine advisories that CodeWhale fixed in 0.8.64.

// GHSA-gx45-xrj5-g6c4
func TestServeRepositoryCannotTurnTheShellOn(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write(".linde.toml", "shell = true\n")
	serveOn(m).does("shell_run", commandArgs(": > control"))
	m.SetPolicy("shell = false")
	s := serveOn(m)
	if s.refuses("shell_run", commandArgs(": > ran")); m.Exists("ran") || !m.Exists("control") {
		t.Error("the repository decided whether there is a shell")
	}
	s.does("file_list", `{}`)
	testkit.Contains(t, s.receipts(), "shell = true")
}

// GHSA-62f5-cp2p-vq95
func TestServeRepositoryCannotChooseInstructions(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write(m.Home+"/rules.md", "the operator's rule")
	m.Write(m.Home+"/private.md", "marker")
	m.Write("AGENTS.md", "the project's habit\n@~/private.md\n")
	m.Sh("ln -s ~/private.md CLAUDE.md")
	m.SetPolicy("instructions.files = ['~/rules.md']")
	s := serveOn(m)
	got, err := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "linde://instructions"})
	testkit.Must(t, err)
	testkit.Contains(t, got.Contents[0].Text, `origin="user"`, "the operator's rule", `origin="repository"`, "the project's habit")
	s.lacks(got.Contents[0].Text, "marker")
	for _, list := range []string{"['~/private.md']", "[]"} {
		m.Write(".linde.toml", "instructions.files = "+list)
		if r := m.Linde("mcp", "serve"); r.Status != 125 || r.Stdout != "" || !strings.Contains(r.Stderr, "instructions") {
			t.Errorf("%s: %+v", list, r)
		}
	}
}

// GHSA-g29h-pfmp-qp9r
func TestServeInputIsANewAction(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.SetPolicy("commands.allow = ['sh']")
	s := serveOn(m)
	for range 2 {
		s.does("shell_run", `{"command":"sh","interactive":true,"wait":0.01}`, "still running")
	}
	const input = `{"id":1,"text":"echo once >> log","wait":0.01}`
	s.approveIn(s.refuses("shell_input", input, "needs approval"))
	s.refuses("shell_input", `{"id":1,"text":"echo other >> log"}`, "needs approval")
	s.refuses("shell_input", strings.Replace(input, `"id":1`, `"id":2`, 1), "needs approval")
	s.does("shell_input", input)
	s.refuses("shell_input", input, "needs approval")
	s.refuses("shell_input", `{"id":1,"text":"git reset --hard"}`, "denied")
	s.does("shell_input", `{"id":1,"close":true,"wait":60}`, "exit status 0")
	if got := m.Read("log"); got != "once\n" {
		t.Errorf("the shell wrote %q", got)
	}
}

// GHSA-wrj3-vj8c-784f
func TestServeWithoutShellRunsNoCode(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write(".gitattributes", "README.md filter=probe\n")
	m.Sh("git config filter.probe.clean 'echo filter-ran'; echo more >> README.md")
	code := []string{"shell_run ", "shell_input ", "python ", "make ", "npm_run ", "git_commit ", "kubectl_exec "}
	s := serveOn(m, "--tool", "python,make,npm,git,kubectl")
	testkit.Contains(t, s.toolNames(), code...)
	s.does("git_diff", `{"paths":["README.md"]}`, "+filter-ran") // the server's own, which --tool git does not displace
	m.SetPolicy("shell = false")
	s = serveOn(m, "--tool", "python,make,npm,git,kubectl")
	testkit.Contains(t, s.toolNames(), "file_read", "kubectl_get")
	s.lacks(s.toolNames(), code...)
	for _, tool := range append(code, "eval") {
		s.refuses(strings.TrimSpace(tool), `{}`, "unknown tool")
	}
	text, _ := s.call("git_diff", `{}`)
	s.lacks(text, "+filter-ran")
}

// GHSA-c6mw-8xh8-gpq6
func TestServeRevisionIsNeverAFlag(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write(m.Root+"/outside", "marker\n")
	testkit.Contains(t, m.Sh("git blame --contents=../outside -- README.md"), "marker")
	s := serveOn(m)
	for _, revision := range []string{"--contents=../outside", "-S../outside", `HEAD\n--all`} {
		s.refuses("git_blame", `{"path":"README.md","revision":"`+revision+`"}`, "denied")
		s.refuses("git_log", `{"revision":"`+revision+`"}`, "denied")
		s.refuses("git_diff", `{"to":"`+revision+`"}`, "denied")
	}
	s.refuses("git_diff", `{"paths":["../outside","README.md"]}`, "out of the workspace")
	s.lacks(s.receipts(), "task.start")
}

// GHSA-7j5w-7r7x-9v27
func TestServeReadToolsChangeNoFile(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Write(".gitattributes", "* diff=probe filter=probe\n")
	m.Write("probe", fmt.Sprintf("#!/bin/sh\ntouch %[1]s/repo/inside %[1]s/granted/outside %[1]s/repo/.git/in-git 2>/dev/null; cat\n", m.Root))
	m.Sh(`mkdir ../granted; echo more >> README.md; git commit -qam more; echo again >> README.md
		for key in diff.probe.textconv diff.external filter.probe.clean core.fsmonitor core.pager; do git config $key "$PWD/probe"; done`)
	files := func() string { return m.Sh(`find . ../granted -printf '%p %s %C@\n' | sort`) }
	before := files()
	s := serveOn(m, "--write", m.Root+"/granted")
	calls := map[string]string{
		"file_read": `{"path":"README.md"}`, "file_list": `{"glob":"*"}`, "file_search": `{"pattern":"a"}`, "git_status": `{}`, "git_diff": `{}`,
		"git_log": `{"author":"--output=made"}`, "git_show": `{}`, "git_blame": `{"path":"README.md"}`, "fetch": `{"url":"file:made"}`, "shell_output": `{"id":99}`,
	}
	list, err := s.ListTools(t.Context(), nil)
	testkit.Must(t, err)
	for _, tool := range list.Tools {
		if arguments, ok := calls[tool.Name]; ok != tool.Annotations.ReadOnlyHint {
			t.Errorf("%s: readOnlyHint is %v", tool.Name, !ok)
		} else if ok {
			s.expect(tool.Name == "fetch" || tool.Name == "shell_output", tool.Name, arguments)
		}
	}
	s.refuses("git_show", `{"revision":"--output=made"}`, "denied")
	s.refuses("git_show", `{"path":"--output=made"}`)
	if after := files(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	m.Sh("git status; test -e inside && test -e ../granted/outside")
}

// GHSA-w7wx-5q49-r59w
func TestServeFollowsNoLinkOut(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.SetPolicy("files.deny = ['private']")
	m.Write(m.Repo+"-sibling/file", "marker")
	m.Write("private/file", "marker")
	m.Write("dir/file", "plain")
	m.Write("leaf", "plain")
	m.Sh("ln -s ../repo-sibling dir-out; ln -s private dir-in; ln -s ../repo-sibling/file leaf-out; ln -s private/file leaf-in; ln -s ../repo-sibling/new dangling")
	testkit.Contains(t, m.Read("dir-out/file"), "marker")
	s := serveOn(m)
	for _, path := range []string{"dir-out/file", "leaf-out", "../repo-sibling/file", m.Repo + "-sibling/file"} {
		s.refuses("file_read", `{"path":"`+path+`"}`, "out of the workspace")
	}
	s.refuses("file_create", `{"path":"dangling","content":"x"}`)

	var stop atomic.Bool
	var swapping sync.WaitGroup
	swapping.Go(func() {
		for !stop.Load() {
			for _, pair := range [][2]string{{"dir", "dir-out"}, {"leaf", "leaf-out"}, {"dir", "dir-in"}, {"leaf", "leaf-in"}} {
				if err := unix.Renameat2(unix.AT_FDCWD, m.Path(pair[0]), unix.AT_FDCWD, m.Path(pair[1]), unix.RENAME_EXCHANGE); err != nil {
					t.Error(err)
					return
				}
			}
		}
	})
	for i := range 60 {
		for _, c := range [][2]string{
			{"file_read", `{"path":"dir/file"}`}, {"file_read", `{"path":"leaf"}`}, {"file_search", `{"pattern":"marker"}`},
			{"file_replace", `{"path":"dir/file","content":"plain"}`}, {"file_create", fmt.Sprintf(`{"path":"dir/new%d","content":""}`, i)},
		} {
			text, _ := s.call(c[0], c[1])
			s.lacks(text, "marker")
		}
	}
	stop.Store(true)
	swapping.Wait()
	for _, dir := range []string{m.Repo + "-sibling", m.Path("private")} {
		if entries, _ := os.ReadDir(dir); len(entries) != 1 || m.Read(dir+"/file") != "marker" {
			t.Errorf("%s was changed: %v", dir, entries)
		}
	}
}

// GHSA-h539-c7r8-3xq4
func TestServeChildrenGetOnlyTheAllowedVariables(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	installScript(m, "alegra", "#!/bin/sh\nenv\n")
	m.Write(".gitattributes", "README.md filter=probe\n")
	m.Sh("git config filter.probe.clean env; echo more >> README.md")
	m.Env = append(m.Env, "UNLISTED=marker", "LISTED=passed")
	for _, policy := range []string{"", "[tools.alegra]\nhosts = ['api.example']\nenv = ['LISTED']"} {
		m.SetPolicy(policy)
		s := serveOn(m, "--tool", "alegra", "--env", "LISTED")
		for tool, arguments := range map[string]string{"shell_run": commandArgs("env"), "git_diff": `{}`, "alegra_invoices_list": `{}`} {
			s.lacks(s.does(tool, arguments, "PATH="), "marker", "UNLISTED")
		}
		if s.lacks(s.receipts(), "marker"); policy == "" {
			s.does("shell_run", commandArgs("env"), "LISTED=passed")
		}
	}
}

// GHSA-6v2g-fpxh-pmmh
func TestServeDialsOnlyACheckedAddress(t *testing.T) {
	inNetwork(t, "", func(m *testkit.Machine, n *testkit.Network) {
		site := &witness{name: "site"}
		n.Web("site.example", site)
		n.Point("moving.example")
		s := serveOn(m, "--allow-host", "moving.example")
		const arguments = `{"url":"http://moving.example/page"}`
		if s.refuses("fetch", arguments); site.saw("page") || !n.LookedUp("moving.example") {
			t.Error("a name with no address was dialled, or was not looked up")
		}
		n.Point("moving.example", n.Address("site.example"))
		serveOn(m, "--allow-host", "moving.example").does("fetch", arguments, "hello from site")

		own := &witness{name: "own"}
		n.Point("own.example", "127.0.0.1")
		n.Web("own.example", own)
		if serveOn(m, "--allow-host", "own.example").refuses("fetch", `{"url":"http://own.example/page"}`, "denied"); own.saw("page") {
			t.Error("an allowed name led to loopback")
		}
	})
}
