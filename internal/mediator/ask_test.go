package mediator

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/approval"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/receipt"
	"linde.example/linde/internal/testkit"
)

// An office is a mediator with a desk that is always open. It asks about all that is not denied by name.
type office struct {
	*Mediator
	t     *testing.T
	store *approval.Store
}

func (*office) Open() bool { return true }
func (*office) Wake()      {}

func (*office) Judge(a action.Action) action.Ruling {
	switch a.Target {
	case "denied":
		return action.Ruling{}
	case "allowed":
		return action.Ruling{Verdict: action.Allow}
	case "named":
		return action.Ruling{Verdict: action.Ask, Rule: action.Rule{Text: `commands.ask = ["named"]`}}
	}
	return action.Ruling{Verdict: action.Ask}
}

func newOffice(t *testing.T) *office {
	t.Parallel()
	dirs := operator.Dirs{State: t.TempDir()}
	log, err := receipt.Open(dirs.State, receipt.Task{Surface: action.Run})
	testkit.Must(t, err)
	o := &office{t: t, store: approval.Open(dirs)}
	o.Mediator = New(o, log)
	o.AskThrough(o.store, approval.Asker{})
	o.AskAt(o)
	t.Cleanup(func() { o.Close() })
	return o
}

type lineage []Process

func (l lineage) Lineage() []Process { return l }
func (lineage) Waiting() bool        { return true }

// ask begins an action of the process with these ancestors.
func (o *office) ask(a action.Action, ids ...int) <-chan error {
	var caller lineage
	for _, id := range ids {
		caller = append(caller, Process{ID: id})
	}
	result := make(chan error, 1)
	go func() { result <- o.Pass(From(o.t.Context(), caller), a) }()
	return result
}

func (o *office) awaitWaiters(n int) {
	o.t.Helper()
	testkit.Eventually(o.t, "the waiters", func() bool {
		o.approver.mu.Lock()
		defer o.approver.mu.Unlock()
		return len(o.approver.waiters) == n
	})
}

func (o *office) sayYes(waiters int) {
	o.t.Helper()
	o.awaitWaiters(waiters)
	_, err := o.store.Approve(o.Held()[0].ID, approval.Once, approval.Terminal)
	testkit.Must(o.t, err)
}

func program(name string, effect action.Effect, hosts ...string) action.Action {
	return action.Action{Kind: action.Exec, Effect: effect, Target: name, Hosts: hosts}
}

func toHost(kind action.Kind, host string, effect action.Effect) action.Action {
	return action.Action{Kind: kind, Effect: effect, Target: host, Port: 443}
}

func TestApprovedCommandCoversItsTree(t *testing.T) {
	o := newOffice(t)
	result := o.ask(program("gh", action.Remote, "api.example", "denied"), 10, 1)
	o.sayYes(1)
	testkit.Must(t, <-result)
	o.AskAt(nil)
	for _, c := range []struct {
		action.Action
		parent int
		want   bool
	}{
		{toHost(action.Connect, "api.example", action.Remote), 10, true},
		{toHost(action.Request, "api.example", action.Remote), 10, true},
		{program("curl", action.Remote, "api.example"), 10, true},
		{toHost(action.Connect, "api.example", action.Remote), 1, false},
		{toHost(action.Connect, "other.example", action.Remote), 10, false},
		{toHost(action.Connect, "denied", action.Remote), 10, false},
		{toHost(action.Request, "api.example", action.Irreversible), 10, false},
		{toHost(action.Request, "other.example", action.Remote), 10, false},
		{program("curl", action.Remote, "other.example"), 10, false},
		{program("rm", action.Irreversible), 10, false},
		{program("named", action.Remote), 10, false},
		{action.Action{Kind: action.Input, Effect: action.Remote}, 10, false},
	} {
		if err := <-o.ask(c.Action, 11, c.parent); (err == nil) != c.want {
			t.Errorf("%s %s %s under process %d: %v", c.Effect, c.Kind, c.Target, c.parent, err)
		}
	}
}

func TestIdenticalCommandsShareAQuestionButNotAYes(t *testing.T) {
	o := newOffice(t)
	first, second := o.ask(program("gh", action.Remote), 10), o.ask(program("gh", action.Remote), 11)
	o.sayYes(2)
	var other <-chan error
	select {
	case err := <-first:
		testkit.Must(t, err)
		other = second
	case err := <-second:
		testkit.Must(t, err)
		other = first
	}
	testkit.Eventually(t, "a second question", func() bool { return len(o.store.StillPending(o.Held())) == 1 })
	_, err := o.store.Deny(o.Held()[0].ID, approval.Terminal)
	testkit.Must(t, err)
	testkit.Contains(t, fmt.Sprint(<-other), "refused by the operator")
}

func TestIdenticalConnectionsAreOneBurst(t *testing.T) {
	o := newOffice(t)
	connect := toHost(action.Connect, "registry.example", action.Remote)
	first, second := o.ask(connect, 10), o.ask(connect, 11)
	o.sayYes(2)
	testkit.Must(t, errors.Join(<-first, <-second, <-o.ask(connect, 10)))
	if o.AskAt(nil); <-o.ask(connect, 12) == nil {
		t.Error("a process that had not asked got through")
	}
}

func TestUnansweredQuestionEndsAsABlock(t *testing.T) {
	o := newOffice(t)
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- o.Pass(ctx, program("gh", action.Remote)) }()
	o.awaitWaiters(1)
	testkit.Must(t, <-o.ask(program("allowed", action.Write)))
	cancel()
	cancelled := <-result
	o.approver.patience = time.Millisecond
	pending, _ := o.store.Pending()
	for _, err := range []error{cancelled, <-o.ask(program("gh", action.Remote))} {
		if refusal, ok := errors.AsType[*Refusal](err); !ok || len(pending) != 1 || refusal.Approval.ID != pending[0].ID {
			t.Errorf("%v, with %d pending", err, len(pending))
		}
	}
}

func TestDeniedPartMakesNoQuestion(t *testing.T) {
	o := newOffice(t)
	err := o.Pass(t.Context(), program("gh", action.Remote), program("denied", action.Remote))
	if pending, _ := o.store.Pending(); err == nil || len(pending) > 0 {
		t.Errorf("%v, with %d pending", err, len(pending))
	}
}

func TestQuestionsAreCapped(t *testing.T) {
	o := newOffice(t)
	var results []<-chan error
	for i := range maxHeld {
		results = append(results, o.ask(program(fmt.Sprint(i), action.Remote)))
	}
	o.awaitWaiters(maxHeld)
	testkit.Contains(t, fmt.Sprint(<-o.ask(program("one too many", action.Remote))), "needs approval")
	for _, r := range o.Held() {
		_, _ = o.store.Deny(r.ID, approval.Terminal)
	}
	for _, result := range results {
		<-result
	}
	testkit.Contains(t, fmt.Sprint(<-o.ask(program("after many noes", action.Remote))), "needs approval")
}
