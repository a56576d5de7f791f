package proxy

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

// A Gate holds the client of a server in this process to the rules that the
// relay sets for its own. The server reads and writes whole lines through it.
// The SDK alone takes batches, lets the last of two keys win, ends the session
// at one bad line, and cancels the calls under way when its input ends.
type Gate struct {
	lines  lineReader
	unread []byte
	gone   func() bool

	writing sync.Mutex
	client  io.Writer

	mu   sync.Mutex
	open map[string]bool // the ids of the requests that have no answer yet
}

// NewGate returns a Gate to a client, which is owed no more answers once gone is true.
func NewGate(from io.Reader, to io.Writer, gone func() bool) *Gate {
	return &Gate{lines: lineReader{from: from}, client: to, open: map[string]bool{}, gone: gone}
}

// Read ends only when the last requests are answered, or have had their time.
func (g *Gate) Read(p []byte) (int, error) {
	for len(g.unread) == 0 {
		line, err := g.lines.next()
		switch {
		case errors.Is(err, errOversized):
			_ = g.send(refusalOf(salvage(line), err)) // a client that is gone also ends its input
		case err != nil:
			awaitLastAnswers(func() bool { return g.busy() && !g.gone() })
			return 0, err
		case len(trim(line)) > 0:
			if m, err := g.admit(line); err != nil {
				_ = g.send(refusalOf(m, err))
			} else {
				g.unread = append(bytes.Clone(m.raw), '\n')
			}
		}
	}
	n := copy(p, g.unread)
	g.unread = g.unread[n:]
	return n, nil
}

func (g *Gate) admit(line []byte) (message, error) {
	m, err := decodeFromClient(line)
	switch {
	case err != nil:
	case m.get("jsonrpc").text() != "2.0":
		err = errors.New(`its "jsonrpc" is not "2.0"`)
	case m.method == "":
		err = errors.New("it is an answer, and this server asks nothing")
	case m.method == methodCall:
		err = checkParams(m, m.params.get("name").text())
	}
	if err != nil {
		return m, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if m.method == methodCancelled {
		delete(g.open, keyOf(m.params.get("requestId")))
	} else if m.isRequest() && m.method != methodListen {
		g.open[keyOf(m.id)] = true
	}
	return m, nil
}

func (g *Gate) busy() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.open) > 0
}

// Write takes one message of the server's.
func (g *Gate) Write(line []byte) (int, error) {
	v, _ := parse(line, 1)
	err := g.send(message{value: v, line: line})
	if v.get("method").raw == nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.open, keyOf(v.get("id")))
	}
	return len(line), err
}

func (g *Gate) send(m message) error {
	g.writing.Lock()
	defer g.writing.Unlock()
	return write(g.client, m)
}

// Close leaves the client's streams to their owner.
func (*Gate) Close() error { return nil }
