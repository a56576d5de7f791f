package web

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/approval"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/receipt"
	"linde.example/linde/internal/testkit"
)

// A site is a running Server on a machine of its own.
type site struct {
	*Server
	*testkit.Machine
	stop func()
}

func newSite(t *testing.T) *site {
	m := testkit.NewMachine(t)
	server, err := Listen(Options{Dirs: operator.Dirs{Home: m.Home, Config: m.Home + "/.config/linde", State: m.State()}, Dir: m.Repo})
	testkit.Must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(ctx); err != nil {
			t.Error(err)
		}
	}()
	s := &site{server, m, func() { cancel(); <-done }}
	t.Cleanup(s.stop)
	t.Parallel() // only now: a child that another test forks would hold the port between its two openings
	return s
}

type response struct {
	status int
	header http.Header
	body   string
}

// call sends a request with the token, after edit has had its way with it.
func (s *site) call(method, path string, edit func(*http.Request)) response {
	request, err := http.NewRequest(method, "http://"+s.host()+path, nil)
	testkit.Must(s.T, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	if edit != nil {
		edit(request)
	}
	got, err := new(http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	testkit.Must(s.T, err)
	defer got.Body.Close()
	body, err := io.ReadAll(got.Body)
	testkit.Must(s.T, err)
	return response{got.StatusCode, got.Header, string(body)}
}

func command(effect action.Effect, words string, operands ...string) action.Action {
	return action.Action{Kind: action.Exec, Effect: effect, Command: action.Command{Words: strings.Fields(words), Operands: operands}}
}

func connection(host string) action.Action {
	return action.Action{Kind: action.Connect, Effect: action.Remote, Target: host, Port: 443}
}

func defaultRule(a action.Action) action.Rule {
	return action.Rule{Layer: "default", Text: "effects." + a.Effect.String() + ` = "` + a.Effect.Default().String() + `"`}
}

func (s *site) asker(task string) approval.Asker {
	return approval.Asker{Task: task, Surface: action.Run, Workspace: s.Home + "/src/shop", Repository: s.Home + "/src/shop"}
}

// An asked is a request, and what a task would need to make it again.
type asked struct {
	approval.Request
	action action.Action
}

func (s *site) ask(task string, a action.Action) asked {
	r, err := s.approvals.Submit(s.asker(task), approval.Question{Action: a, Rule: defaultRule(a)})
	testkit.Must(s.T, err)
	return asked{r, a}
}

// answer waits for the answer to r, and returns it as the task gets it.
func (s *site) answer(r asked) approval.Answer {
	testkit.Eventually(s.T, "the request is answered", func() bool {
		r = s.ask(r.Task, r.action)
		return r.Answer != nil
	})
	return *r.Answer
}

func (s *site) waiting() int {
	pending, err := s.approvals.Pending()
	testkit.Must(s.T, err)
	return len(pending)
}

const taskPolicy = `{"version": 1, "workspace": "/src/shop", "sources": [{"layer": "repository", "file": ".linde.toml"}], "rules": [
	{"key": "effects.remote", "requested": "ask", "effective": "ask", "layer": "default"},
	{"key": "files.read", "requested": "~/.ssh", "effective": "none", "narrowed": true, "reason": "a repository can only narrow",
		"layer": "repository", "file": ".linde.toml", "line": 4}]}`

// A recording is a task that has started.
type recording struct {
	*receipt.Log
	t       testing.TB
	started *receipt.Entry
}

func (s *site) begin(project, words string) *recording {
	log, err := receipt.Open(s.State(), receipt.Task{
		Surface: action.Run, Policy: []byte(taskPolicy), Launch: receipt.Launch{Workspace: s.Home + "/src/" + project},
	})
	testkit.Must(s.T, err)
	s.T.Cleanup(func() { log.Close() })
	r := &recording{Log: log, t: s.T}
	start := command(action.Write, words)
	start.Kind = action.Start
	r.started = r.record(receipt.Decision{Action: start, Backend: "namespaces", Ruling: action.Ruling{Verdict: action.Allow}})
	return r
}

func (r *recording) record(d receipt.Decision) *receipt.Entry {
	entry, err := r.Record(d)
	testkit.Must(r.t, err)
	return entry
}

// do records actions with their default verdicts.
func (r *recording) do(actions ...action.Action) *recording {
	for _, a := range actions {
		d := receipt.Decision{Action: a, Ruling: action.Ruling{Verdict: a.Effect.Default(), Rule: defaultRule(a)}, Result: action.Blocked}
		if d.Ruling.Verdict == action.Allow {
			d.Result = action.Allowed
		}
		r.record(d)
	}
	return r
}

func (r *recording) end(result action.Result) *recording {
	testkit.Must(r.t, r.started.Done(receipt.Outcome{Result: result}))
	testkit.Must(r.t, r.Close())
	return r
}
