package serve

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/mcp/clitool"
	"linde.example/linde/internal/mediator"
	"linde.example/linde/internal/task"
)

// maxCommands is how many can be running, or waiting for their last output to be read.
const maxCommands = 32

// commands are those of one session.
type commands struct {
	running sync.WaitGroup

	mu   sync.Mutex
	last int
	byID map[int]*command
}

// A command is a job that has been started.
type command struct {
	id       int
	source   string
	text     string   // of a shell command
	input    *os.File // nil unless it is interactive
	output   clitool.Output
	mediator *mediator.Mediator
	stop     context.CancelFunc

	done   chan struct{} // then the fields below are set
	status int
	err    error
}

func (c *command) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// enrol forgets a command that has ended, if it needs the room.
func (all *commands) enrol(c *command) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	for id, other := range all.byID {
		if len(all.byID) == maxCommands && other.ended() {
			delete(all.byID, id)
		}
	}
	if len(all.byID) == maxCommands {
		return action.WithHint(fmt.Errorf("%d commands are running", maxCommands), "end one with shell_stop")
	}
	if all.byID == nil {
		all.byID = map[int]*command{}
	}
	all.last++
	c.id, all.byID[all.last] = all.last, c
	return nil
}

func (all *commands) find(id int) (*command, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if c := all.byID[id]; c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("there is no command %d, or its end has been reported", id)
}

func (all *commands) forget(c *command) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byID, c.id)
}

// start runs job as c, until it ends, is stopped or the session ends. It closes the job's stdin.
func (s *server) start(c *command, job task.Job) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	var ctx context.Context
	ctx, c.stop = context.WithCancel(s.ctx)
	c.mediator, c.done = s.mediator.Branch(), make(chan struct{})
	job.Session, job.Mediator, job.Stdio[1], job.Stdio[2] = s.Session, c.mediator, writer, writer
	release := func() {
		c.stop()
		for _, file := range []*os.File{writer, job.Stdio[0], c.input} {
			_ = file.Close() // a nil one only fails
		}
	}
	if err := s.commands.enrol(c); err != nil {
		release()
		reader.Close()
		return err
	}
	s.commands.running.Go(func() {
		defer close(c.done)
		defer reader.Close()
		var copying sync.WaitGroup
		copying.Go(func() { _, _ = io.Copy(&c.output, reader) })
		c.status, c.err = job.Run(ctx)
		release()
		copying.Wait()
	})
	return nil
}

// runToEnd runs a job for as long as ctx lasts.
func (s *server) runToEnd(ctx context.Context, source string, job task.Job) (reply, error) {
	c := &command{source: source}
	if err := s.start(c, job); err != nil {
		return reply{}, err
	}
	defer context.AfterFunc(ctx, c.stop)()
	<-c.done
	r := s.report(c)
	if ctx.Err() != nil {
		r.note += said("it was ended: %v", ctx.Err())
	}
	return r, nil
}

// report gives the output since the last report and, once c has ended, its status and what it was refused.
func (s *server) report(c *command) reply {
	ended := c.ended()
	r := reply{source: c.source, content: c.output.Take()}
	if !ended {
		r.note = said("command %d is still running", c.id)
		return r
	}
	s.commands.forget(c)
	var note strings.Builder
	if c.mediator.Summarize(&note); c.err != nil {
		display.Error(&note, c.err)
	}
	r.failed, r.note = c.status != 0 || note.Len() > 0, note.String()+said("exit status %d", c.status)
	return r
}
