package approval

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/testkit"
)

type rig struct {
	*Store
	t     *testing.T
	asker Asker
	later time.Duration
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	home := t.TempDir()
	r := &rig{t: t, asker: Asker{Task: "first", Workspace: "/code/app", Repository: "/code/app", PolicyDigest: "sha256:1"}}
	r.Store = Open(operator.Dirs{Home: home, Config: filepath.Join(home, "config"), State: filepath.Join(home, "state")})
	r.now = func() time.Time { return time.Now().Add(r.later) }
	return r
}

func createIssue() action.Action {
	return action.Action{
		Kind: action.Exec, Effect: action.Remote, Target: "gh issue create", Resolved: "/usr/bin/gh",
		Given: []action.Given{{Label: "folder", Text: "/code/app"}},
		Command: action.Command{
			Words: []string{"gh", "issue", "create"}, Flags: []action.Flag{{Names: []string{"--title", "-t"}, Value: "hunter2"}},
			Argv: []string{"gh", "issue", "create", "--title", "hunter2"},
		},
	}
}

func (r *rig) submit(a action.Action) Request {
	r.t.Helper()
	request, err := r.Submit(r.asker, Question{Action: a})
	testkit.Must(r.t, err)
	return request
}

func (r *rig) passes(a action.Action) bool {
	r.t.Helper()
	request := r.submit(a)
	return request.Approved()
}

func (r *rig) approve(a action.Action, scope Scope) {
	r.t.Helper()
	_, err := r.Approve(r.submit(a).ID, scope, Command)
	testkit.Must(r.t, err)
}

func TestApprovalIsBoundToTheRequest(t *testing.T) {
	r := newRig(t)
	r.approve(createIssue(), Once)
	asker := r.asker
	for what, change := range map[string]func(*action.Action){
		"value":        func(a *action.Action) { a.Command.Flags[0].Value = "x" },
		"operand":      func(a *action.Action) { a.Command.Operands = []string{""} },
		"dropped flag": func(a *action.Action) { a.Command.Argv = append(a.Command.Argv, "--no-verify") },
		"target":       func(a *action.Action) { a.Resolved = "/code/app/gh" },
		"effect":       func(a *action.Action) { a.Effect = action.Irreversible },
		"kind":         func(a *action.Action) { a.Kind = action.Input },
		"hosts":        func(a *action.Action) { a.Hosts = []string{"example.com"} },
		"folder":       func(a *action.Action) { a.Given[0].Text += "/vendor" },
		"policy":       func(*action.Action) { r.asker.PolicyDigest = "sha256:2" },
		"workspace":    func(*action.Action) { r.asker.Workspace = "/code/other" },
	} {
		a := createIssue()
		if change(&a); r.passes(a) {
			t.Fatalf("passed with another %s", what)
		}
		r.asker = asker
	}
	respelled := createIssue()
	respelled.Command.Argv, r.asker.Task = []string{"gh", "issue", "create", "-t", "hunter2"}, "second"
	if !r.passes(respelled) {
		t.Fatal("the same request did not pass in a new task")
	}
	if r.passes(respelled) {
		t.Fatal("it passed twice")
	}
}

func TestRacingUsesPassOnce(t *testing.T) {
	r := newRig(t)
	r.approve(createIssue(), Once)
	var passed atomic.Int32
	var racers sync.WaitGroup
	for range 16 {
		racers.Go(func() {
			if request, _ := Open(r.dirs).Submit(r.asker, Question{Action: createIssue()}); request.Approved() {
				passed.Add(1)
			}
		})
	}
	racers.Wait()
	if pending, _ := r.Pending(); passed.Load() != 1 || len(pending) != 1 {
		t.Errorf("%d passed, and %d are pending", passed.Load(), len(pending))
	}
}

func TestEverythingExpires(t *testing.T) {
	r := newRig(t)
	id := r.submit(createIssue()).ID
	r.later += pendingFor
	if _, err := r.Approve(id, Once, Command); !errors.Is(err, ErrUnknown) {
		t.Errorf("approving an expired request: %v", err)
	}
	r.approve(createIssue(), Once)
	if r.later += approvedFor; r.passes(createIssue()) {
		t.Error("an expired approval passed")
	}
	r.approve(createIssue(), Once)
	if r.later -= time.Hour; r.passes(createIssue()) {
		t.Error("setting the clock back kept an approval")
	}
	r.approve(createIssue(), ForTask)
	r.submit(createIssue())
	r.later += taskRuleFor
	if _, ok := r.RuleFor(r.asker, createIssue()); ok {
		t.Error("an expired rule holds")
	}
}

func TestDenialCannotBeTurned(t *testing.T) {
	r := newRig(t)
	r.approve(createIssue(), Once)
	all, _ := r.names("", requestSuffix)
	k, _ := r.key()
	id := r.load(k, all[0]).ID
	_, err := r.Deny(id, Page)
	testkit.Must(t, err)
	if _, err := r.Approve(id, Once, Command); !errors.Is(err, ErrUnknown) || r.passes(createIssue()) {
		t.Errorf("after a denial: %v", err)
	}
	if r.later += deniedFor; r.submit(createIssue()).Answer != nil {
		t.Error("a later try is not a new question")
	}
}

func TestOnlyWhatCanBeNamedIsReused(t *testing.T) {
	r := newRig(t)
	final, typed := createIssue(), createIssue()
	final.Effect, typed.Kind = action.Irreversible, action.Input
	for _, a := range []action.Action{final, typed} {
		if _, err := r.Approve(r.submit(a).ID, ForTask, Command); err == nil {
			t.Errorf("%s %s was approved for the task", a.Effect, a.Kind)
		}
	}
	request, _ := r.Submit(r.asker, Question{createIssue(), action.Rule{Layer: policy.Organization}})
	if !slices.Equal(request.Choices, []Scope{Once, ForTask}) {
		t.Errorf("the organization's question offers %v", request.Choices)
	}
}

func TestTaskRule(t *testing.T) {
	r := newRig(t)
	r.approve(createIssue(), ForTask)
	r.submit(createIssue())
	holds := func(asker Asker, change func(*action.Action)) bool {
		a := createIssue()
		change(&a)
		_, ok := r.RuleFor(asker, a)
		return ok
	}
	retitle, other := func(a *action.Action) { a.Command.Flags = nil }, r.asker
	other.Task = "second"
	if !holds(r.asker, retitle) || holds(other, retitle) ||
		holds(r.asker, func(a *action.Action) { a.Command.Words[2] = "edit" }) ||
		holds(r.asker, func(a *action.Action) { a.Command.Argv[0] = "./gh" }) ||
		holds(r.asker, func(a *action.Action) { a.Effect = action.Irreversible }) {
		t.Error("the rule's reach is not its command, effect and task")
	}
	rules, _ := r.Rules()
	if _, err := r.Revoke(rules[0].ID); err != nil || holds(r.asker, retitle) {
		t.Errorf("after revoking: %v", err)
	}
}

func TestAlwaysKeepsTheFileAsWritten(t *testing.T) {
	for name, text := range map[string]string{
		"comments": "# mine\n[network] # too\nallow = [\n  \"a.example\", # why\n]\n",
		"windows":  "\ufeff[repositories.\"/code/app\".approved]\r\nhost.\"b.example\" = \"remote\" # kept\r\n[limits]\r\ntime = \"1h\"\r\n",
		"unended":  "shell = true",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			dotfile := filepath.Join(r.dirs.Home, "dotfile")
			testkit.Must(t, errors.Join(os.WriteFile(dotfile, []byte(text), 0o640), os.Mkdir(r.dirs.Config, 0o700), os.Symlink(dotfile, policy.UserFile(r.dirs))))
			verdict := func() action.Verdict {
				p, err := policy.Load(policy.Sources{Dirs: r.dirs, Workspace: "/code/app"})
				testkit.Must(t, err)
				return p.Judge(createIssue()).Verdict
			}
			r.approve(createIssue(), Always)
			if verdict() != action.Allow {
				t.Fatal("the policy still asks")
			}
			rules, _ := r.Rules()
			_, err := r.Revoke(rules[slices.IndexFunc(rules, func(r Rule) bool { return r.Reach.Kind == "command" })].ID)
			testkit.Must(t, err)
			after, _ := os.ReadFile(dotfile)
			if !strings.HasPrefix(string(after), text) || verdict() != action.Ask || r.passes(createIssue()) {
				t.Errorf("after revoking, the verdict is %s and the file is %q", verdict(), after)
			}
		})
	}
}

func TestAlwaysLeavesAloneWhatItCannotEdit(t *testing.T) {
	r := newRig(t)
	const text = "repositories.\"/code/app\".approved = { host = { \"b.example\" = \"remote\" } }\n"
	testkit.Must(t, errors.Join(os.Mkdir(r.dirs.Config, 0o700), os.WriteFile(policy.UserFile(r.dirs), []byte(text), 0o600)))
	_, err := r.Approve(r.submit(createIssue()).ID, Always, Command)
	if after, _ := os.ReadFile(policy.UserFile(r.dirs)); err == nil || string(after) != text || r.passes(createIssue()) {
		t.Errorf("%v, and the file is %q", err, after)
	}
}

func TestFloodIsBounded(t *testing.T) {
	r := newRig(t)
	r.approve(createIssue(), Once)
	for i := range 2 * maxPerWorkspace {
		r.submit(action.Action{Kind: action.Connect, Effect: action.Remote, Target: fmt.Sprintf("h%d.example", i), Port: 443})
	}
	if pending, _ := r.Pending(); len(pending) != maxPerWorkspace-1 || !r.passes(createIssue()) {
		t.Errorf("%d are pending, or the approval was crowded out", len(pending))
	}
}

func TestStoredFormat(t *testing.T) {
	r := newRig(t)
	file := r.path(new(r.submit(createIssue())).file())
	r.approve(createIssue(), Once)
	stored, _ := os.ReadFile(file)
	if bytes.Contains(stored, []byte("hunter2")) {
		t.Error("an argument is stored in the clear")
	}
	for _, damaged := range [][]byte{stored[:len(stored)/2], bytes.Replace(stored, []byte(`"version":1`), []byte(`"version":2`), 1)} {
		if testkit.Must(t, os.WriteFile(file, damaged, 0o600)); r.passes(createIssue()) {
			t.Errorf("%s passed", damaged)
		}
	}
}

func TestAttended(t *testing.T) {
	r := newRig(t)
	detach, err := r.Attach()
	testkit.Must(t, err)
	before := r.Attended()
	if detach(); !before || r.Attended() {
		t.Errorf("attended: %t, then %t", before, r.Attended())
	}
}
