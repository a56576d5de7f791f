package task

import (
	"context"
	"errors"
	"os"
	"slices"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/mediator"
	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/sandbox"
	"linde.example/linde/internal/session"
)

// A Job is a task inside a longer session, whose policy and log it shares.
type Job struct {
	Session  *session.Session
	Mediator *mediator.Mediator // its Refusals say what the job was refused
	Argv     []string
	Dir      string
	Stdio    [3]*os.File
	Effect   action.Effect // of starting it
	Tool     string        // "server/tool", if the command is what an MCP call spells

	// Inert leaves it nothing to write but a HOME that only inert jobs see, and
	// no variable from policy, secret, brokered tool or network.
	Inert bool
}

// Run runs the job until it or ctx ends, and returns a status as the package's Run does.
func (j Job) Run(ctx context.Context) (int, error) {
	t := &task{Options: Options{Argv: j.Argv}, session: j.Session, mediator: j.Mediator, job: &j, box: sandbox.New(sandbox.Namespaces)}
	defer t.box.Close()
	t.Dir = j.Dir
	t.whenBuilt = append(t.whenBuilt, ctx.Err)
	t.whenStarted = append(t.whenStarted, func() {
		spare := context.AfterFunc(ctx, t.box.Kill)
		t.whenEnded = append(t.whenEnded, func() { spare() })
	})
	status, err := t.run()
	if errors.As(err, new(*mediator.Refusal)) {
		err = nil
	}
	return status, err
}

func (t *task) inert() bool { return t.job != nil && t.job.Inert }

// effective is what policy grants, less what this task goes without.
func (t *task) effective() policy.Effective {
	e := t.session.Policy.Effective()
	if !t.inert() {
		return e
	}
	return policy.Effective{Deny: slices.Concat(e.Deny, e.CredentialFiles()), Limits: e.Limits}
}

// fitJob comes after the parts whose work it takes back.
func (t *task) fitJob() error {
	if t.job != nil {
		t.spec.Stdio, t.spec.Foreground = t.job.Stdio, false
	}
	if t.inert() {
		t.spec.OnConnect, t.spec.OnListen = nil, nil
	}
	return nil
}

// asCall makes the job's own command the MCP call that it stands for.
func (c *execCheck) asCall(r *request, a action.Action) action.Action {
	if argv := a.Command.Argv; c.job != nil && c.job.Tool != "" && r.first && len(argv) > 0 && slices.Equal(argv[1:], c.Argv[1:]) {
		a.Kind, a.Target = action.CallTool, c.job.Tool
	}
	return a
}
