package web

import (
	"context"
	"time"
)

// A chore is slow work on the record. It is done once at the start and then only
// on demand, so that no answer waits for it and a page that is closed costs nothing.
type chore struct {
	work           func()
	rest           func(took time.Duration) time.Duration
	wanted, urgent chan struct{}
}

func newChore(work func(), rest func(time.Duration) time.Duration) *chore {
	return &chore{work: work, rest: rest, wanted: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
}

// want has the work done again once it has rested.
func (c *chore) want() { signal(c.wanted) }

// hurry has it done again at once.
func (c *chore) hurry() { signal(c.urgent) }

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (c *chore) run(ctx context.Context) {
	for ctx.Err() == nil {
		began := time.Now()
		c.work()
		select {
		case <-time.After(c.rest(time.Since(began))):
			select {
			case <-c.wanted:
			case <-c.urgent:
			case <-ctx.Done():
			}
		case <-c.urgent:
		case <-ctx.Done():
		}
	}
}
