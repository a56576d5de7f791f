//go:build !linux

package task

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/receipt"
	"linde.example/linde/internal/session"
)

// runUnconfined runs an attended command with only its environment taken away.
func runUnconfined(o Options) (status int, err error) {
	s, err := session.Load(o.Options)
	if err != nil {
		return StatusCannotStart, err
	}
	defer s.Close()
	m, err := s.Begin(o.surface())
	if err != nil {
		return StatusCannotStart, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	p, err := newPipes()
	if err != nil {
		return StatusCannotStart, err
	}
	defer p.close()
	ctx, kill := context.WithCancel(context.Background())
	defer kill()
	permit, err := m.Start(ctx, action.Action{
		Kind: action.Start, Effect: action.Write, Target: o.Argv[0], Resolved: s.Workspace.Root,
		Command: action.Command{Words: []string{filepath.Base(o.Argv[0])}, Argv: o.Argv},
	}, "none")
	if err != nil {
		return StatusCannotStart, err
	}
	display.Say(os.Stderr, "the server is not confined on this system: its calls are judged, but it can use your files and the network, and it gets no secrets or limits from policy")
	cmd := exec.CommandContext(ctx, o.Argv[0], o.Argv[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = bareEnvironment(s.Policy.Effective()), p.stdin, p.stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return StatusNotFound, errors.Join(err, permit.Done(receipt.Outcome{Result: action.Failed}))
	}
	p.handOver()
	err = o.Attendant.Attend(Link{Session: s, Mediator: m, Input: p.input, Output: p.output, Kill: kill})
	if err != nil {
		kill()
	}
	defer time.AfterFunc(exitPatience, kill).Stop()
	result := action.Allowed
	if cmd.Wait() != nil {
		result = action.Failed
	}
	status = cmd.ProcessState.ExitCode()
	m.Summarize(os.Stderr)
	return status, errors.Join(err, permit.Done(receipt.Outcome{Result: result, Exit: &status}))
}

func bareEnvironment(effective policy.Effective) []string {
	env := []string{} // nil would pass everything
	for _, name := range slices.Concat([]string{"PATH", "HOME", "LANG", "TMPDIR"}, effective.Env.Pass) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, variable := range effective.Env.Set {
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env
}
