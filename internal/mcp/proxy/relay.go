package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/mediator"
	"linde.example/linde/internal/receipt"
	"linde.example/linde/internal/session"
	"linde.example/linde/internal/shell"
)

const (
	maxOpen = 4096 // requests that wait for an answer
	// lastAnswers is how long the server gets to finish once the client has stopped writing.
	lastAnswers = time.Minute
	// exitPatience is how long it then gets to exit.
	exitPatience = 5 * time.Second
)

// An upstream carries messages to the server. The relay sends one at a time.
type upstream interface {
	send(message) error
}

// A relay stands between one client and one server.
type relay struct {
	name     string
	session  *session.Session
	mediator *mediator.Mediator
	analyzer shell.Analyzer
	tools    *toolbox
	stderr   io.Writer

	// Two, so that the server cannot answer what the client was asked.
	askClient, askServer *asker

	ctx          context.Context // ends when the server has
	stop         context.CancelFunc
	clientGone   chan struct{}
	deliberating sync.WaitGroup
	listing      chan struct{} // held while the relay lists the tools itself

	clientMu sync.Mutex
	client   io.Writer
	serverMu sync.Mutex
	server   upstream

	mu           sync.Mutex
	open         map[string]*exchange // the client's requests
	questions    map[string]question  // by the state that the client must bring back
	capabilities value                // from a handshake
}

// An exchange is a request of the client's that has no answer yet.
type exchange struct {
	id     value
	method string
	sent   bool
	cancel context.CancelFunc // ends its deliberation

	permitted []action.Action
	permit    *mediator.Permit // set if it was decided
}

func newRelay(name string, s *session.Session, m *mediator.Mediator, client, stderr io.Writer) (*relay, error) {
	tools, err := openToolbox(s.Dirs.State, name)
	if err != nil {
		return nil, err
	}
	r := &relay{
		name: name, session: s, mediator: m, analyzer: s.Analyzer(), tools: tools, client: client, stderr: stderr,
		clientGone: make(chan struct{}), listing: make(chan struct{}, 1),
		open: map[string]*exchange{}, questions: map[string]question{},
	}
	r.askServer, r.askClient = newAsker(r.toServer), newAsker(func(m message) error { r.toClient(m); return nil })
	r.ctx, r.stop = context.WithCancel(context.Background())
	return r, nil
}

// readClient returns when the client has stopped writing, and all that it wrote is decided.
func (r *relay) readClient(from io.Reader) {
	for lines := (lineReader{from: from}); ; {
		line, err := lines.next()
		if errors.Is(err, errOversized) {
			r.toClient(refusalOf(salvage(line), err))
		} else if err != nil {
			break
		} else if len(trim(line)) > 0 {
			r.fromClient(line)
		}
	}
	close(r.clientGone)
	r.deliberating.Wait()
}

// decodeFromClient is decode, and checks every depth.
func decodeFromClient(line []byte) (message, error) {
	m, err := decode(bytes.TrimPrefix(line, []byte("\ufeff")))
	switch {
	case err != nil:
	case !valid(m.raw):
		err = errors.New("it is not valid JSON, or a key in it repeats")
	case !m.isRequest() && (m.method == methodCall || m.method == methodUpdate):
		err = errors.New("it has no id")
	}
	return m, err
}

func (r *relay) fromClient(line []byte) {
	switch m, err := decodeFromClient(line); {
	case err != nil:
		r.toClient(refusalOf(m, err))
	case m.isRequest():
		r.request(m)
	case m.method == methodCancelled:
		r.cancelled(m)
	case m.method != "" || !r.askClient.answered(m):
		_ = r.toServer(m) // nothing waits for it
	}
}

// refusalOf answers a message of the client's that goes no further.
func refusalOf(m message, err error) message {
	code := codeRequest
	if errors.Is(err, errSyntax) {
		code = codeParse
	}
	if m.method == "" {
		m.id = value{} // a response's id is the server's, and may equal one of the client's
	}
	return newError(m.id, code, fmt.Errorf("refused a message: %w", err))
}

func (r *relay) request(m message) {
	e := &exchange{id: value{raw: bytes.Clone(m.id.raw)}, method: m.method}
	var err error
	r.mu.Lock()
	switch key := keyOf(m.id); {
	case r.ctx.Err() != nil:
		err = errors.New("the server has ended")
	case r.open[key] != nil:
		err, m.id = fmt.Errorf("the id %.40s is in use", m.id.raw), value{}
	case len(r.open) == maxOpen:
		err = fmt.Errorf("%d requests are waiting already", maxOpen)
	default:
		r.open[key] = e
		if m.method == methodInitialize {
			r.capabilities = value{raw: bytes.Clone(m.params.get("capabilities").raw)}
		}
	}
	r.mu.Unlock()
	switch {
	case err != nil:
		r.toClient(refusalOf(m, err))
	case m.method == methodCall || m.method == methodUpdate:
		r.mediate(e, m)
	default:
		r.forward(e, m, nil, nil)
	}
}

// forward sends a request on, unless it was cancelled meanwhile.
func (r *relay) forward(e *exchange, m message, permitted []action.Action, permit *mediator.Permit) {
	// Held from before e counts as sent, so that no cancellation overtakes it.
	r.serverMu.Lock()
	r.mu.Lock()
	wanted := r.open[keyOf(e.id)] == e
	if wanted {
		e.sent, e.permitted, e.permit = true, permitted, permit
	}
	r.mu.Unlock()
	var err error
	if wanted {
		err = r.server.send(m)
	}
	r.serverMu.Unlock()
	if !wanted {
		r.record(permit, receipt.Outcome{Result: action.Failed, Detail: "it was given up before it was sent"})
	} else if err != nil {
		r.lost(e.id, errors.New("the server takes no more input"))
	}
}

// take ends the exchange with that id, and returns it if fits says so.
func (r *relay) take(id value, fits func(*exchange) bool) *exchange {
	key := keyOf(id)
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.open[key]
	if e == nil || !fits(e) {
		return nil
	}
	delete(r.open, key)
	return e
}

func wasSent(e *exchange) bool { return e.sent }

// answer replies in the server's place.
func (r *relay) answer(e *exchange, m message) {
	if r.take(e.id, func(open *exchange) bool { return open == e }) != nil {
		r.toClient(m)
	}
}

func (r *relay) cancelled(m message) {
	e := r.take(m.params.get("requestId"), func(*exchange) bool { return true })
	switch {
	case e == nil:
	case e.sent:
		r.record(e.permit, receipt.Outcome{Detail: "the client cancelled it"})
		_ = r.toServer(m)
	case e.cancel != nil:
		e.cancel()
	}
}

// lost fails a request whose answer will never come. It may have had its effect all the same.
func (r *relay) lost(id value, why error) {
	if r.askServer.answered(newError(id, codeInternal, why)) {
		return
	}
	if e := r.take(id, wasSent); e != nil {
		r.fail(e, why)
	}
}

func (r *relay) fail(e *exchange, why error) {
	if e.permit != nil {
		r.record(e.permit, receipt.Outcome{Detail: "no answer came from the server"})
		why = action.WithHint(why, "the call may have had its effect; check before you repeat it")
	}
	r.toClient(newError(e.id, codeInternal, why))
}

// end fails all that is open. Nothing is taken on afterwards.
func (r *relay) end(why error) {
	r.mu.Lock()
	r.stop()
	open := r.open
	r.open = nil
	r.mu.Unlock()
	for _, e := range open {
		r.fail(e, why)
	}
}

func (r *relay) record(permit *mediator.Permit, o receipt.Outcome) {
	if permit == nil {
		return
	}
	if err := permit.Done(o); err != nil && !errors.Is(err, receipt.ErrEnded) {
		display.Error(r.stderr, err)
	}
}

func (r *relay) toServer(m message) error {
	r.serverMu.Lock()
	defer r.serverMu.Unlock()
	return r.server.send(m)
}

// toClient ignores a failure: a client that is gone also ends its input.
func (r *relay) toClient(m message) {
	r.clientMu.Lock()
	defer r.clientMu.Unlock()
	_ = write(r.client, m)
}
