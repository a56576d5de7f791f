package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/host"
	"linde.example/linde/internal/mediator"
	"linde.example/linde/internal/shell"
	"linde.example/linde/internal/task"
	"linde.example/linde/internal/toolcall"
)

const (
	// Codex gives up on a call after a minute.
	defaultWait = 45 * time.Second
	// briefWait is for a command that is not expected to end.
	briefWait = time.Second
	maxWait   = time.Hour
	// maxText is under the kernel's limit on one argument.
	maxText       = 120 << 10
	inputPatience = 10 * time.Second
)

type (
	waitArgs struct {
		Wait float64 `json:"wait,omitempty" jsonschema:"seconds to wait for the command to end, after which it runs on"`
	}
	runArgs struct {
		waitArgs
		Command     string `json:"command"`
		Dir         string `json:"dir,omitempty" jsonschema:"a folder, from the workspace's root"`
		Interactive bool   `json:"interactive,omitempty" jsonschema:"keep its stdin open for shell_input"`
	}
	idArgs struct {
		ID int `json:"id" jsonschema:"the number of a running command"`
	}
	outputArgs struct {
		idArgs
		waitArgs
	}
	inputArgs struct {
		outputArgs
		Text  string `json:"text,omitempty" jsonschema:"whole lines"`
		Close bool   `json:"close,omitempty" jsonschema:"then close its stdin"`
	}
)

func (s *server) offerShell() {
	add(s, tool{
		name: "shell_run", gravest: action.Irreversible, openWorld: true,
		about: "Run a bash command in a sandbox of its own. Only the workspace and HOME outlast it: /tmp, localhost and background processes do not.",
	}, s.runShell)
	add(s, tool{name: "shell_input", about: "Send lines to an interactive command. Each use may need approval.", gravest: action.Irreversible, openWorld: true}, s.sendInput)
	add(s, tool{name: "shell_output", about: "Wait for a running command, and read its new output.", gravest: action.Read, named: true}, s.readOutput)
	add(s, tool{name: "shell_stop", about: "End a running command.", gravest: action.Write, named: true}, s.stopShell)
}

func (s *server) runShell(ctx context.Context, args runArgs) (reply, error) {
	if len(args.Command) > maxText || !catalog.Known(args.Command) {
		return reply{}, action.WithHint(fmt.Errorf("the command holds a NUL, or is longer than %d KiB", maxText>>10), "put it in a file")
	}
	dir, err := s.access(action.ReadFile, args.Dir)
	if err != nil {
		return reply{}, err
	}
	parts := s.analyzer.Text(args.Command, dir.Resolved)
	if args.Dir != "" {
		parts = append(parts, shell.Part{Action: dir.Action})
	}
	given := []action.Given{{Label: "folder", Text: dir.Resolved}, {Label: "text", Text: args.Command}}
	if err := s.screen(ctx, parts, given); err != nil {
		return reply{}, err
	}
	program := "bash"
	if _, err := exec.LookPath(program); err != nil {
		program = "sh"
	}
	c, wait := &command{source: "shell", text: args.Command}, defaultWait
	job := task.Job{Argv: []string{program, "-c", "--", args.Command}, Dir: dir.Resolved, Effect: action.Write}
	if shell.Gravest(parts).Action.Effect == action.Read {
		job.Effect = action.Read
	}
	if args.Interactive {
		if job.Stdio[0], c.input, err = os.Pipe(); err != nil {
			return reply{}, err
		}
		wait = briefWait
	}
	if err := s.start(c, job); err != nil {
		return reply{}, err
	}
	r := s.await(ctx, c, args.or(wait))
	if ctx.Err() != nil { // nobody will learn its number
		c.stop()
	}
	return r, nil
}

// screen refuses a call whole, before anything runs, if policy denies a part of
// it. A question is left to the exec check, which sees the real command, unless
// it is about something that starts no program, such as a redirection.
func (s *server) screen(ctx context.Context, parts []shell.Part, given []action.Given) error {
	var early []action.Action
	for _, p := range parts {
		a := p.Action
		seenLater := len(a.Command.Argv) > 0 || a.Effect == action.Opaque
		if verdict := mediator.Check(s.Policy, a).Verdict; verdict == action.Deny || verdict == action.Ask && !seenLater {
			a.Given = append(a.Given, given...)
			early = append(early, a)
		}
	}
	return s.mediator.Pass(ctx, early...)
}

func (w waitArgs) or(standard time.Duration) time.Duration {
	return cmp.Or(time.Duration(max(0, min(w.Wait, maxWait.Seconds()))*float64(time.Second)), standard)
}

func (s *server) await(ctx context.Context, c *command, wait time.Duration) reply {
	select {
	case <-ctx.Done():
		return reply{}
	case <-c.done:
	case <-time.After(wait):
	}
	return s.report(c)
}

// sendInput sends only whole lines, so that no command is put together from pieces that were judged apart.
func (s *server) sendInput(ctx context.Context, args inputArgs) (reply, error) {
	c, err := s.commands.find(args.ID)
	switch {
	case err != nil:
		return reply{}, err
	case c.input == nil:
		return reply{}, action.WithHint(fmt.Errorf("command %d takes no input", c.id), "start it with interactive set")
	case c.ended():
		r := s.report(c)
		r.failed, r.note = true, r.note+said("the input was not sent")
		return r, nil
	case args.Text == "" && !args.Close, len(args.Text) > maxText:
		return reply{}, fmt.Errorf("give text of at most %d KiB, or set close", maxText>>10)
	}
	text, actions := args.Text, []action.Action{{Kind: action.Input, Effect: action.Write, Target: "end of input"}}
	if text != "" {
		text, actions = strings.TrimSuffix(text, "\n")+"\n", nil
		for _, p := range (toolcall.Translator{Analyzer: s.analyzer}).Parts(host.Call{Kind: host.Input, Text: text}, s.Workspace.Root) {
			p.Action.Given = append(p.Action.Given, action.Given{Label: "sent to", Text: fmt.Sprintf("command %d of %s: %s", c.id, s.mediator.TaskID(), c.text)})
			actions = append(actions, p.Action)
		}
	}
	err = s.carryOut(ctx, func() error {
		err := c.input.SetWriteDeadline(time.Now().Add(inputPatience))
		if err == nil {
			_, err = c.input.WriteString(text)
		}
		if err != nil {
			c.stop() // half a line was never judged
			return errors.New("the command did not take its input, and was ended")
		}
		if args.Close {
			return c.input.Close()
		}
		return nil
	}, actions...)
	if err != nil {
		return reply{}, err
	}
	return s.await(ctx, c, args.or(briefWait)), nil
}

// take returns a command for a tool that starts nothing, once that use is on record.
func (s *server) take(ctx context.Context, tool string, id int) (*command, error) {
	c, err := s.commands.find(id)
	if err != nil {
		return nil, err
	}
	return c, s.mediator.Pass(ctx, action.Action{Kind: action.CallTool, Effect: action.Read, Target: target(tool)})
}

func (s *server) readOutput(ctx context.Context, args outputArgs) (reply, error) {
	c, err := s.take(ctx, "shell_output", args.ID)
	if err != nil {
		return reply{}, err
	}
	return s.await(ctx, c, args.or(briefWait)), nil
}

func (s *server) stopShell(ctx context.Context, args idArgs) (reply, error) {
	c, err := s.take(ctx, "shell_stop", args.ID)
	if err != nil {
		return reply{}, err
	}
	c.stop()
	r := s.await(ctx, c, defaultWait)
	r.failed = !c.ended()
	return r, nil
}
