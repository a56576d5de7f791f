package receipt

import (
	"math/bits"
	"slices"
	"time"

	"linde.example/linde/internal/action"
)

const (
	alwaysWritten = 4               // so many of a kind get a line each; then only every doubling does
	countDelay    = 5 * time.Second // the longest that a count stays in memory only
	maxRemembered = 1 << 20         // bytes of decisions among which a repeat is recognized
)

type repeatKey struct {
	subject string // encoded
	result  action.Result
}

// An Entry is a decision on record, and the identical ones that followed it.
type Entry struct {
	log *Log
	repeatKey
	offset              int64
	decisions, outcomes uint

	// What is counted, and not yet written.
	repeated int64
	ended    []Receipt // one for each result and resolved target
	queued   bool
}

// repeats is the part of a Log that counts. The Log's mutex guards it.
type repeats struct {
	seen   map[repeatKey]*Entry
	bytes  int
	queue  []*Entry
	waking *time.Timer
}

func (r *repeats) remember(e *Entry) {
	if r.bytes += len(e.subject); r.seen == nil || r.bytes > maxRemembered {
		r.seen, r.bytes = map[repeatKey]*Entry{}, len(e.subject)
	}
	r.seen[e.repeatKey] = e
}

func (r *repeats) flush() error {
	if r.waking != nil {
		r.waking.Stop()
		r.waking = nil
	}
	for i, e := range r.queue {
		if err := e.flush(); err != nil {
			r.queue = r.queue[i:]
			return err
		}
		e.queued = false
	}
	r.queue = nil
	return nil
}

func (e *Entry) repeat() error {
	e.repeated++
	e.decisions++
	err := e.settle(e.decisions)
	if err != nil && e.repeated > 0 {
		e.repeated-- // it will not happen
	}
	return err
}

// Done records how the action ended.
func (e *Entry) Done(o Outcome) error {
	e.log.mu.Lock()
	defer e.log.mu.Unlock()
	i := slices.IndexFunc(e.ended, func(r Receipt) bool { return r.Result == o.Result && r.Reached == o.Resolved })
	if i < 0 {
		i, e.ended = len(e.ended), append(e.ended, Receipt{Event: Ended, Of: e.offset})
	}
	e.ended[i].addOutcome(o)
	e.outcomes++
	nth := e.outcomes
	if len(o.Artifacts) > 0 {
		nth = 1 // a reference is more than a count
	}
	if err := e.settle(nth); err != nil {
		return cannotWrite(err)
	}
	return nil
}

// settle writes the nth of a kind now, or soon. Once a write has failed,
// nothing passes on the strength of an earlier line.
func (e *Entry) settle(nth uint) error {
	l := e.log
	var err error
	if nth <= alwaysWritten || bits.OnesCount(nth) == 1 || l.failing || l.closed {
		if err = e.flush(); err == nil || l.closed {
			return err
		}
	}
	if !e.queued {
		e.queued, l.repeats.queue = true, append(l.repeats.queue, e)
	}
	if l.repeats.waking == nil {
		l.repeats.waking = time.AfterFunc(countDelay, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			_ = l.repeats.flush() // a failure sets l.failing, and the next action meets it
		})
	}
	return err
}

func (e *Entry) flush() error {
	if e.repeated > 0 {
		if err := e.log.write(&Receipt{Event: Repeated, Of: e.offset, Count: e.repeated, Result: e.result}, e.subject); err != nil {
			return err
		}
		e.repeated = 0
	}
	for ; len(e.ended) > 0; e.ended = e.ended[1:] {
		if err := e.log.write(&e.ended[0], e.subject); err != nil {
			return err
		}
	}
	e.ended = nil
	return nil
}
