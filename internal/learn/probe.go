package learn

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"time"
)

const (
	probeTime = 30 * time.Second
	// A program's children may hold its output open after it has ended.
	lingerTime = time.Second
	maxOutput  = 4 << 20
)

var errTooLong = errors.New("it printed more than 4 MiB")

// probeOf returns a Probe that starts the program at path, one process per CPU
// at most, with no input. It confines nothing: the caller is in the sandbox.
func probeOf(path string) Probe {
	slots := make(chan struct{}, runtime.NumCPU()+1)
	return func(ctx context.Context, args ...string) (Output, error) {
		slots <- struct{}{}
		defer func() { <-slots }()
		ctx, cancel := context.WithTimeoutCause(ctx, probeTime, errors.New("it did not answer in "+probeTime.String()))
		defer cancel()
		stdout, stderr := &boundedBuffer{limit: maxOutput}, &boundedBuffer{limit: maxOutput}
		cmd := exec.CommandContext(ctx, path, args...)
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, lingerTime
		err := cmd.Run()
		switch {
		case ctx.Err() != nil:
			return Output{}, context.Cause(ctx)
		case stdout.full || stderr.full:
			return Output{}, errTooLong
		case cmd.ProcessState == nil:
			return Output{}, err
		}
		return Output{Stdout: string(stdout.data), Stderr: string(stderr.data)}, nil
	}
}

// A boundedBuffer refuses to grow past its limit, which ends the writer's pipe.
type boundedBuffer struct {
	data  []byte
	limit int
	full  bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = b.full || len(b.data)+len(p) > b.limit; b.full {
		return 0, errTooLong
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
