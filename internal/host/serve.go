package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
)

const (
	// MaxPayload bounds what a hook reads. A report holds a tool's whole output.
	MaxPayload = 32 << 20

	// A hook that the host has to stop counts as having no opinion on some, so it stops itself first.
	deadline    = 20 * time.Second
	grace       = 2 * time.Second // what a Decider has left to answer once its context ends
	hostTimeout = 60 * time.Second
)

// The exit statuses of a hook.
const (
	exitWarning = 1
	ExitBlock   = 2 // with text on stderr, every host obeys it
)

// A Decider answers a call. Unless the verdict is Allow, the error is the reason.
type Decider func(context.Context, Call) (action.Verdict, error)

// A Reply is what a hook must print, and its exit status.
type Reply struct {
	Status int
	Stdout string
	Err    error // for stderr
}

// Serve answers one payload. It never grants: Allow is no opinion. Whatever goes
// wrong blocks the call, and the process should exit once the reply is written.
func (h *Host) Serve(ctx context.Context, stdin io.Reader, decide Decider) Reply {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	replies := make(chan Reply, 1)
	go func() {
		defer func() {
			// The panic's value may quote the payload, so it stays out of the reason.
			if recover() != nil {
				replies <- block(errors.New("the hook failed"), "this is a bug; please report it")
			}
		}()
		ctx, cancel := context.WithTimeout(ctx, deadline-grace)
		defer cancel()
		replies <- h.answer(ctx, stdin, decide)
	}()
	var reply Reply
	select {
	case reply = <-replies:
	case <-ctx.Done():
		reply = block(errors.New("the hook could not decide in time"), "try again, with a smaller call")
	}
	if reply.Status == ExitBlock && h.reply != nil {
		var reason strings.Builder
		display.Error(&reason, reply.Err)
		reply.Stdout = h.reply(action.Deny, strings.TrimSpace(reason.String()))
	}
	return reply
}

func block(err error, hint string) Reply {
	return Reply{Status: ExitBlock, Err: action.WithHint(fmt.Errorf("blocked: %w", err), hint)}
}

func (h *Host) answer(ctx context.Context, stdin io.Reader, decide Decider) Reply {
	payload, err := io.ReadAll(io.LimitReader(stdin, MaxPayload+1))
	if len(payload) > MaxPayload {
		return block(fmt.Errorf("the call is larger than %d MiB", MaxPayload>>20), "split it into smaller ones")
	}
	var call Call
	if err == nil {
		call, err = h.Parse(payload)
	}
	verdict := action.Deny
	if err == nil {
		verdict, err = decide(ctx, call)
	} else {
		err = block(fmt.Errorf("cannot read the call from %s: %w", h.Title, err), "check the tool's arguments, and that the hook's --host is right").Err
	}
	switch {
	case err == nil && verdict == action.Allow:
		return Reply{}
	case err == nil:
		return block(errors.New("the hook gave no reason"), "this is a bug; please report it")
	case call.After: // too late to block, and some hosts would hide the result
		return Reply{Status: exitWarning, Err: err}
	case verdict == action.Ask && h.CanAsk():
		return Reply{Stdout: h.reply(action.Ask, display.Text(err.Error()))}
	}
	return Reply{Status: ExitBlock, Err: err}
}
