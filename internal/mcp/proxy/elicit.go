package proxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/approval"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/mediator"
)

const (
	questionKey  = "linde_approval"
	answerField  = "approve"
	questionLife = 10 * time.Minute
	maxQuestions = 256
	maxShown     = 2_000 // bytes of one detail in a question
)

// A question was put to a stateless client, which answers by repeating its call.
type question struct {
	request string // the pending approval
	call    [sha256.Size]byte
	expires time.Time
	// What the call held for the server, which gets them back in place of ours.
	state, responses value
}

func isOurs(state value) bool { return strings.HasPrefix(state.text(), ownPrefix) }

func digestOf(m message) [sha256.Size]byte {
	return sha256.Sum256([]byte(object(m.params.get("name"), m.params.get("arguments")).canonical()))
}

// canElicit reports whether the client can show a form. A bare capability means that it can.
func (r *relay) canElicit(m message) bool {
	r.mu.Lock()
	capabilities := r.capabilities
	r.mu.Unlock()
	if m.modern() {
		capabilities = m.params.get("_meta", metaCapabilities)
	}
	modes := capabilities.get("elicitation")
	return m.method == methodCall && modes.kind() == '{' && (modes.get("form").kind() != 0 || modes.get("url").kind() == 0)
}

// form needs a field to be set: Codex, in its bypass mode, accepts any form that has none.
func form(refusal *mediator.Refusal, actions []action.Action) value {
	lines := []string{"linde: " + display.Text(refusal.Error())}
	shown := map[action.Given]bool{}
	for _, a := range actions {
		if len(actions) > 1 {
			lines = append(lines, display.Text(fmt.Sprintf("%s (%s) %s", a, a.Effect, a.Why)))
		}
		for _, given := range a.Given {
			if shown[given] {
				continue
			}
			shown[given] = true
			line := given.Label + ": " + display.Text(given.Text[:min(len(given.Text), maxShown)])
			if len(given.Text) > maxShown {
				line += fmt.Sprintf(" … and %s more; see `linde pending`", display.Count(len(given.Text)-maxShown, "byte"))
			}
			lines = append(lines, line)
		}
	}
	field := literal(`{"type":"boolean","title":"Approve this call, once"}`).as(answerField)
	return object(
		quoted(strings.Join(lines, "\n")).as("message"),
		object(quoted("object").as("type"), object(field).as("properties"), array(quoted(answerField)).as("required")).as("requestedSchema"),
	)
}

// approve records a yes as the approval of the pending request, which the next decision uses up.
// Anything else leaves it pending: a headless host declines by itself, and `linde approve` must still work.
func (r *relay) approve(request string, answer value) bool {
	if answer.get("action").text() != "accept" || !answer.get("content", answerField).is("true") {
		return false
	}
	if _, err := approval.Open(r.session.Dirs).Approve(request, approval.Once, approval.Elicitation); err != nil {
		display.Error(r.stderr, err) // it was answered elsewhere, and that answer stands
	}
	return true
}

// elicit asks a client that shook hands, and reports whether it said yes.
func (r *relay) elicit(ctx context.Context, refusal *mediator.Refusal, actions []action.Action) bool {
	ctx, cancel := context.WithTimeout(ctx, questionLife)
	defer cancel()
	go func() {
		select {
		case <-r.clientGone:
			cancel()
		case <-ctx.Done():
		}
	}()
	return r.approve(refusal.Approval.ID, r.askClient.ask(ctx, methodElicit, form(refusal, actions)).result)
}

// inputRequired asks a stateless client. The state that it must bring back is only a random key to what we remember.
func (r *relay) inputRequired(m message, refusal *mediator.Refusal, actions []action.Action) message {
	state, now := ownPrefix+rand.Text(), time.Now()
	r.mu.Lock()
	maps.DeleteFunc(r.questions, func(_ string, q question) bool { return now.After(q.expires) || len(r.questions) >= maxQuestions })
	r.questions[state] = question{
		request: refusal.Approval.ID, call: digestOf(m), expires: now.Add(questionLife),
		state: m.params.get("requestState"), responses: m.params.get("inputResponses"),
	}
	r.mu.Unlock()
	ask := object(quoted(methodElicit).as("method"), form(refusal, actions).with(quoted("form").as("mode")).as("params"))
	return newResult(m.id, object(
		quoted("input_required").as("resultType"), object(ask.as(questionKey)).as("inputRequests"), quoted(state).as("requestState"),
	))
}

// takeAnswer acts on the answer that a repeated call brings, and returns the call as it was before we asked.
func (r *relay) takeAnswer(m message) (_ message, asked bool) {
	state := m.params.get("requestState")
	if !isOurs(state) {
		return m, false
	}
	r.mu.Lock()
	q := r.questions[state.text()]
	delete(r.questions, state.text())
	r.mu.Unlock()
	if q.call == digestOf(m) && time.Now().Before(q.expires) {
		r.approve(q.request, m.params.get("inputResponses", questionKey))
	}
	return m.changed(m.params.with(q.state.as("requestState"), q.responses.as("inputResponses")).as("params")), true
}

// labelled marks a server's question as the server's, so that it cannot pass for linde's.
func (r *relay) labelled(request value) (value, error) {
	request, err := parse(request.raw, 2)
	params, method := request.get("params"), request.get("method").text()
	if err = cmp.Or(err, request.spells("method", "params"), params.spells("message"), spelled(method, methodElicit)); err != nil || method != methodElicit {
		return request, err
	}
	text := "[asked by the MCP server " + r.name + "] " + params.get("message").text()
	return request.with(params.with(quoted(text).as("message")).as("params")), nil
}

func (r *relay) labelledInputs(m message) (message, error) {
	requests, err := parse(m.result.get("inputRequests").raw, 1)
	for i := 0; err == nil && i < len(requests.members); i++ {
		name := requests.members[i].name
		requests.members[i], err = r.labelled(requests.members[i])
		requests.members[i].name = name
	}
	if err != nil {
		return m, err
	}
	return m.changed(m.result.with(object(requests.members...).as("inputRequests")).as("result")), nil
}
