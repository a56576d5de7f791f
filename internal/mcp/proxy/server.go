package proxy

import (
	"errors"
	"fmt"
	"io"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/receipt"
)

func (r *relay) readServer(from io.Reader) {
	for lines := (lineReader{from: from}); ; {
		line, err := lines.next()
		if errors.Is(err, errOversized) {
			r.refuseServer(salvage(line), err)
		} else if err != nil {
			return
		} else if len(trim(line)) > 0 {
			r.fromServer(line)
		}
	}
}

func (r *relay) fromServer(line []byte) {
	m, err := decode(line)
	if err == nil && m.method == "" {
		err = m.result.spells("tools", "isError", "resultType", "inputRequests")
	}
	if err == nil && m.method == methodElicit {
		var labelled value
		if labelled, err = r.labelled(m.value); err == nil {
			m = compose(labelled)
		}
	}
	switch {
	case err != nil:
		r.refuseServer(m, err)
	case m.method == "" && m.id.kind() != 0:
		r.response(m)
	default:
		if m.method == methodListChanged {
			r.tools.outdate()
		}
		r.toClient(m)
	}
}

func (r *relay) refuseServer(m message, err error) {
	err = fmt.Errorf("dropped a message from the server %s: %w", r.name, err)
	display.Error(r.stderr, err)
	if m.method == "" {
		r.lost(m.id, err)
	}
}

// response passes on only an answer to what the server was asked. Clients match
// ids loosely, so any other could stand in for a list of tools that was never checked.
func (r *relay) response(m message) {
	if r.askServer.answered(m) {
		return
	}
	e := r.take(m.id, wasSent)
	if e == nil {
		return
	}
	r.record(e.permit, outcomeOf(m))
	var err error
	if m.result.get("inputRequests").kind() != 0 {
		m, err = r.labelledInputs(m)
	}
	if err == nil && m.result.raw != nil && e.method == methodList {
		m, err = r.screen(m)
	}
	if err != nil {
		m = newError(e.id, codeInternal, fmt.Errorf("refused the answer of the server %s: %w", r.name, err))
	}
	r.toClient(m)
}

func outcomeOf(m message) receipt.Outcome {
	switch kind := m.result.get("resultType").text(); {
	case m.result.raw == nil || m.result.get("isError").is("true"):
		return receipt.Outcome{Result: action.Failed}
	case kind == "input_required":
		return receipt.Outcome{Detail: "the server asked for more input"}
	case kind != "" && kind != "complete" || m.result.get("task").kind() != 0:
		return receipt.Outcome{Detail: "the server went on with it as a task"}
	}
	return receipt.Outcome{Result: action.Allowed}
}
