package mediator

import (
	"context"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/receipt"
)

// A Call is one tool call that an agent host will carry out itself, whole or not at all.
type Call struct {
	ID       string // the same in the host's later report, for Complete
	HostAsks bool   // the host can put a question to its user
}

// DecideCall decides all the actions of a call, and returns the strictest
// verdict. Unless that is Allow, the error is a *Refusal: the reason for a Deny,
// or for an Ask the question that the host must put.
//
// If an action is refused, only that one is recorded, as nothing else happens.
// Otherwise each reads as inconclusive until Complete.
func (m *Mediator) DecideCall(ctx context.Context, call Call, actions ...action.Action) (action.Verdict, error) {
	needed := action.Allow
	if call.HostAsks {
		needed = action.Ask
	}
	var question error
	verdict := action.Allow
	for _, d := range m.weigh(ctx, needed, actions...) {
		d.Call = call.ID
		if _, err := m.decide(d, needed); err != nil {
			return action.Deny, err
		}
		if call.HostAsks && d.Ruling.Verdict < verdict {
			verdict, question = d.Ruling.Verdict, &Refusal{Action: d.Action, Ruling: d.Ruling}
		}
	}
	return verdict, question
}

// Complete records how a call ended. Another process may have decided it.
func (m *Mediator) Complete(callID string, o receipt.Outcome) error { return m.log.Complete(callID, o) }
