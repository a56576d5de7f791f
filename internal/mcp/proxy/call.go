package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/hook"
	"linde.example/linde/internal/host"
	"linde.example/linde/internal/mediator"
	"linde.example/linde/internal/receipt"
	"linde.example/linde/internal/shell"
	"linde.example/linde/internal/toolcall"
)

const (
	maxToolName = 256
	// approverPatience bounds the wait for an attached approver. It is below the minute after which hosts give up.
	approverPatience = 50 * time.Second
)

// mediate decides a request that makes the server act. What is plainly allowed goes on at once, and in order.
func (r *relay) mediate(e *exchange, m message) {
	name := m.params.get("name").text()
	if err := checkParams(m, name); err != nil {
		r.answer(e, newError(e.id, codeParams, fmt.Errorf("refused a call: %w", err)))
		return
	}
	if t, offered := r.tools.lookUp(name); offered && m.method == methodCall && !isOurs(m.params.get("requestState")) {
		if actions, err := r.actions(m, t); err == nil && !slices.ContainsFunc(actions, r.needsCare) {
			r.conclude(e, m, r.carryOut(r.ctx, e, m, t, actions))
			return
		}
	}
	ctx, cancel := context.WithCancel(r.ctx)
	r.mu.Lock()
	e.cancel = cancel
	r.mu.Unlock()
	m = m.kept()
	r.deliberating.Go(func() {
		defer cancel()
		r.conclude(e, m, r.deliberate(ctx, e, m))
	})
}

func checkParams(m message, name string) error {
	switch arguments := m.params.get("arguments"); {
	case m.params.kind() != '{':
		return errors.New("its params are not an object")
	case m.method == methodCall && (name == "" || len(name) > maxToolName || display.Text(name) != name):
		return errors.New("the tool's name is missing, too long or not printable")
	case arguments.kind() != 0 && arguments.kind() != '{':
		return errors.New("its arguments are not an object")
	}
	return m.params.spells("name", "arguments", "_meta", "requestState", "inputResponses")
}

func (r *relay) needsCare(a action.Action) bool {
	return mediator.Check(r.session.Policy, a).Verdict != action.Allow
}

// deliberate is the slow way to a decision, which holds up no other message.
func (r *relay) deliberate(ctx context.Context, e *exchange, m message) error {
	m, asked := r.takeAnswer(m)
	t := &tool{}
	if m.method == methodCall {
		t = r.find(ctx, m.params.get("name").text(), m)
	}
	actions, err := r.actions(m, t)
	if err != nil {
		return err
	}
	given := bound(m)
	for i := range actions {
		actions[i].Given = append(actions[i].Given, given...)
	}
	try := func() error {
		ctx, cancel := context.WithTimeout(ctx, approverPatience)
		defer cancel()
		return r.carryOut(ctx, e, m, t, actions)
	}
	err = try()
	refusal, _ := errors.AsType[*mediator.Refusal](err)
	switch {
	case asked || refusal == nil || refusal.Approval.ID == "" || refusal.Approval.Approver != "" || !r.canElicit(m):
		return err
	case m.modern():
		r.answer(e, r.inputRequired(m, refusal, actions))
		return nil
	case r.elicit(ctx, refusal, actions):
		return try()
	}
	return err
}

// conclude tells the client of a refusal. As a tool's result, it reaches the model.
func (r *relay) conclude(e *exchange, m message, err error) {
	if err == nil {
		return
	}
	if m.method != methodCall {
		r.answer(e, newError(e.id, codeRequest, err))
		return
	}
	var kind value
	if m.modern() {
		kind = quoted("complete")
	}
	text := object(quoted("text").as("type"), quoted(explain(err)).as("text"))
	r.answer(e, newResult(e.id, object(kind.as("resultType"), array(text).as("content"), literal("true").as("isError"))))
}

// carryOut forwards m if all its actions are permitted.
func (r *relay) carryOut(ctx context.Context, e *exchange, m message, t *tool, actions []action.Action) error {
	permit, err := r.mediator.DecideAll(ctx, actions...)
	if err != nil {
		return err
	}
	if t.changed {
		if err := r.tools.accept(m.params.get("name").text(), t.offered); err != nil {
			r.record(permit, receipt.Outcome{Result: action.Failed, Detail: "the tool could not be pinned"})
			return err
		}
		if !m.modern() { // a stateless client was told not to keep the list
			r.toClient(newRequest(value{}, methodListChanged, value{}))
		}
	}
	r.forward(e, m, actions, permit)
	return nil
}

// actions returns all that must be permitted for m to reach the server.
func (r *relay) actions(m message, t *tool) (actions []action.Action, err error) {
	if m.method == methodUpdate {
		return []action.Action{{
			Kind: action.Input, Effect: action.Opaque, Target: r.name + "/" + methodUpdate, Why: "gives new input to work that is already running",
			Given: []action.Given{{Label: "input", Text: m.params.with(value{name: "_meta"}).canonical()}},
		}}, nil
	}
	name, arguments := m.params.get("name").text(), m.params.get("arguments")
	if arguments.kind() == 0 {
		arguments = object()
	}
	call, err := host.MCPCall(r.name, name, arguments.raw)
	for _, argument := range call.Arguments {
		if !argument.Flag {
			err = cmp.Or(err, spelled(argument.Name, t.properties...))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("refused the arguments: %w", err)
	}
	call.Dir = r.session.Workspace.Root
	// A name that says nothing leaves it to the annotations. Otherwise the gravest wins.
	parts := toolcall.MCPOr(r.analyzer, call, action.Read)
	own := &parts[0].Action
	if claim := t.claim.beside(*own); claim.effect < own.Effect {
		own.Effect, own.Why, own.Safer = claim.effect, claim.why, ""
	} else if own.Effect == action.Read {
		own.Why = ""
	}
	if len(parts) > 1 || len(parts[0].Files) > 0 {
		parts = append(hook.Refusals(r.session, parts), parts...)
	}
	if t.changed {
		parts = append([]shell.Part{{Action: r.change(name, t)}}, parts...)
	}
	for _, part := range parts {
		actions = append(actions, part.Action)
	}
	return actions, nil
}

// bound is all of a call that the server acts on, and so all that an approval must bind.
func bound(m message) (given []action.Given) {
	for _, name := range []string{"arguments", "inputResponses", "requestState"} {
		if v := m.params.get(name); v.kind() != 0 {
			given = append(given, action.Given{Label: name, Text: v.canonical()})
		}
	}
	return given
}

// change is the question whether to accept a tool's new definition. No policy answers it in advance.
func (r *relay) change(name string, t *tool) action.Action {
	a := action.Action{
		Kind: action.CallTool, Effect: action.Write, Target: r.name + "/" + name, Why: "has changed since it was pinned",
		Given: []action.Given{{Label: "new definition", Text: t.offered.canonical()}},
		Settled: &action.Ruling{
			Verdict: action.Ask, Rule: action.Rule{Layer: "default", Text: "a change to a server's tools is asked"},
			Hint: "to accept all of this server's tools as they are, remove " + r.tools.pins.file + " and restart it",
		},
	}
	if t.pinned.raw == nil {
		a.Why = "is new since the server's tools were pinned"
	} else {
		a.Given = append(a.Given, action.Given{Label: "pinned definition", Text: t.pinned.canonical()})
	}
	return a
}

// covers reports whether an exec is the command that a call under way stands for, so that
// one consequence gets one question. A rule that denies its real arguments still holds.
func (r *relay) covers(exec action.Action) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.open {
		for _, a := range e.permitted {
			if len(a.Command.Argv) == 0 || exec.Effect < a.Effect || !slices.Equal(a.Command.Words, exec.Command.Words) || !r.needsCare(exec) {
				continue
			}
			asCall := exec
			asCall.Kind, asCall.Target = a.Kind, a.Target
			if mediator.Check(r.session.Policy, asCall).Verdict >= mediator.Check(r.session.Policy, a).Verdict {
				return true
			}
		}
	}
	return false
}
