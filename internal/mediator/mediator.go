// Package mediator makes the one decision. Every surface turns its input into
// an action.Action and brings it here; the answer is on record before it is given.
package mediator

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/receipt"
)

// A Judge says what policy makes of an action.
type Judge interface {
	Judge(action.Action) action.Ruling
}

// A Mediator decides for one task. It is safe for concurrent use.
type Mediator struct {
	judge    Judge
	log      *receipt.Log
	refusals refusals
}

// New returns a Mediator that owns log.
func New(judge Judge, log *receipt.Log) *Mediator { return &Mediator{judge: judge, log: log} }

// TaskID is the task's id in its receipts.
func (m *Mediator) TaskID() string { return m.log.ID() }

// Close ends the task and seals its log. Whatever is asked afterwards is refused.
func (m *Mediator) Close() error { return m.log.Close() }

// Check returns the ruling that a Mediator would act on. It records nothing
// and permits nothing.
func Check(judge Judge, a action.Action) (ruling action.Ruling) {
	defer func() {
		// The panic's value may quote an argument, so it stays out of the rule.
		if recover() != nil {
			ruling = fault("linde failed while judging it", "this is a bug in linde; please report it")
		}
	}()
	ruling = judge.Judge(a)
	if a.Settled != nil && a.Settled.Verdict < ruling.Verdict {
		ruling = *a.Settled
	}
	_, _ = ruling.Verdict.String(), a.Effect.String() // these panic on a value that has no name
	return ruling
}

// faultLayer marks a denial that no policy made.
const faultLayer = "runtime"

const tooLate = "the decision came too late"

func fault(what, hint string) action.Ruling {
	return action.Ruling{Verdict: action.Deny, Rule: action.Rule{Layer: faultLayer, Text: what}, Hint: hint}
}

// A Permit lets one action happen. Until Done, it reads as inconclusive.
type Permit struct {
	entry *receipt.Entry
	done  atomic.Bool
}

// Done records how the action ended. Only the first call counts.
func (p *Permit) Done(o receipt.Outcome) error {
	if p.done.Swap(true) {
		return nil
	}
	return p.entry.Done(o)
}

// Decide permits an action, or returns a *Refusal.
func (m *Mediator) Decide(ctx context.Context, a action.Action) (*Permit, error) {
	return m.permit(receipt.Decision{Action: a, Ruling: m.rule(ctx, a)})
}

// Start is Decide for a task's first process, whose receipt names the sandbox.
func (m *Mediator) Start(ctx context.Context, a action.Action, backend string) (*Permit, error) {
	return m.permit(receipt.Decision{Action: a, Ruling: m.rule(ctx, a), Backend: backend})
}

// Pass is Decide for an action that linde lets go and does not see again, such
// as an exec. Its one line reads as allowed.
func (m *Mediator) Pass(ctx context.Context, a action.Action) error {
	_, err := m.decide(receipt.Decision{Action: a, Ruling: m.rule(ctx, a), Result: action.Allowed}, action.Allow)
	return err
}

func (m *Mediator) permit(d receipt.Decision) (*Permit, error) {
	entry, err := m.decide(d, action.Allow)
	if err != nil {
		return nil, err
	}
	return &Permit{entry: entry}, nil
}

func (m *Mediator) rule(ctx context.Context, a action.Action) action.Ruling {
	ruling := Check(m.judge, a)
	if ctx.Err() != nil && ruling.Verdict != action.Deny {
		return fault(tooLate, "try again")
	}
	return ruling
}

// decide is the one decision: the action goes ahead if its verdict is at least
// needed and its receipt is written.
func (m *Mediator) decide(d receipt.Decision, needed action.Verdict) (*receipt.Entry, error) {
	refused := d.Ruling.Verdict < needed
	if refused {
		d.Result = action.Blocked
	}
	entry, err := m.record(&d)
	if err == nil && !refused {
		return entry, nil
	}
	refusal := &Refusal{Action: d.Action, Ruling: d.Ruling}
	if !refused {
		refusal.Ruling, refusal.cause = fault(err.Error(), hintOf(err)), err
	}
	// What a task asks for while it is being ended is no news to the operator.
	if refusal.Ruling.Rule.Text != tooLate && !errors.Is(err, receipt.ErrEnded) {
		m.refusals.add(refusal)
	}
	return nil, refusal
}

func (m *Mediator) record(d *receipt.Decision) (entry *receipt.Entry, err error) {
	defer func() {
		if recover() != nil {
			// The action may be too malformed even to name in the refusal.
			d.Action = action.Action{Kind: d.Action.Kind, Target: d.Action.Target}
			err = fmt.Errorf("linde failed while recording a %s action", d.Action.Kind)
		}
	}()
	return m.log.Record(*d)
}
