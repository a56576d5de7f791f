package proxy

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
)

// ownPrefix begins the ids and states that the relay makes up. The rest cannot be guessed.
const ownPrefix = "linde-proxy-"

// An asker sends the relay's own requests to one side.
type asker struct {
	send    func(message) error
	prefix  string
	waiting sync.Map // of chan message, by id
}

func newAsker(send func(message) error) *asker {
	return &asker{send: send, prefix: ownPrefix + rand.Text()}
}

// ask returns the answer, or an absent message if none comes.
func (a *asker) ask(ctx context.Context, method string, params value) message {
	id, answer := a.prefix+rand.Text(), make(chan message, 1)
	a.waiting.Store(id, answer)
	defer a.waiting.Delete(id)
	if a.send(newRequest(quoted(id), method, params)) != nil {
		return message{}
	}
	select {
	case m := <-answer:
		return m
	case <-ctx.Done():
		_ = a.send(newRequest(value{}, methodCancelled, object(quoted(id).as("requestId"))))
		return message{}
	}
}

// answered reports whether m answers a request of a's, and delivers it.
func (a *asker) answered(m message) bool {
	id := m.id.text()
	if !strings.HasPrefix(id, a.prefix) {
		return false
	}
	if answer, ok := a.waiting.LoadAndDelete(id); ok {
		answer.(chan message) <- m.kept()
	}
	return true
}
