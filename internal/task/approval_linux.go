package task

import (
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/approval"
	"linde.example/linde/internal/mediator"
	"linde.example/linde/internal/sandbox"
	"linde.example/linde/internal/shell"
)

const (
	// burstWindow is how long a question about a connection waits for others to join it.
	burstWindow = 250 * time.Millisecond
	// boundInputPatience is how long a question about a command waits for its input to be complete.
	boundInputPatience = 300 * time.Millisecond
)

// A desk puts the task's questions on its own terminal.
type desk struct {
	*task
	terminal *sandbox.Terminal
	serving  sync.Once
	woken    chan struct{}
}

func (t *task) askOnTerminal() error {
	t.whenBuilt = append(t.whenBuilt, func() error {
		if terminal := t.box.Terminal(); terminal != nil {
			t.mediator.AskAt(&desk{task: t, terminal: terminal, woken: make(chan struct{}, 1)})
		}
		return nil
	})
	return nil
}

func (d *desk) Open() bool { return d.terminal.CanOpenDialog() }

func (d *desk) Wake() {
	d.serving.Do(func() { go d.serve() })
	select {
	case d.woken <- struct{}{}:
	default:
	}
}

func (d *desk) serve() {
	store := approval.Open(d.session.Dirs)
	waiting := func() []approval.Request {
		if !d.Open() {
			return nil
		}
		return store.StillPending(d.mediator.Held())
	}
	for {
		select {
		case <-d.ctx.Done():
			return
		case <-d.woken:
		}
		for held := waiting(); len(held) > 0; held = waiting() {
			if held[0].IsConnection() {
				time.Sleep(burstWindow)
			}
			if dialog := d.terminal.OpenDialog(); dialog != nil {
				prompt := approval.Prompt{Store: store, Via: approval.Terminal, Keys: dialog.Keys, Screen: dialog.Screen}
				dialog.Close(prompt.Ask(waiting))
			}
			time.Sleep(burstWindow) // what Ctrl-C ends is not asked about
		}
	}
}

func (c *execCheck) needsApproval(p shell.Part) bool {
	return mediator.Check(c.session.Policy, p.Action).Verdict == action.Ask
}

// bindCircumstances adds what steers a command besides its arguments, so that a
// person sees it and a retry cannot change it.
func (c *execCheck) bindCircumstances(r *request, input string) {
	if !slices.ContainsFunc(r.parts, c.needsApproval) {
		return
	}
	dir, _ := r.Dir()
	changed := slices.DeleteFunc(slices.Clone(r.Environ()), func(entry string) bool {
		return slices.Contains(c.spec.Env, entry) || slices.Contains(c.startEnv, entry) || isBookkeeping(entry)
	})
	slices.Sort(changed)
	given := []action.Given{{Label: "folder", Text: dir}, {Label: "input", Text: input}, {Label: "variables", Text: approval.Spell(changed)}}
	for i := range r.parts {
		a := &r.parts[i].Action
		if i > 0 || len(a.Command.Argv) == 0 {
			a.Given = append(a.Given, action.Given{Label: "run by", Text: approval.Spell(r.Argv)})
		}
		if a.Resolved != r.Resolved {
			a.Given = append(a.Given, action.Given{Label: "program", Text: r.Resolved})
		}
		a.Given = append(a.Given, given...)
	}
}

// isBookkeeping reports whether shells or agents set a variable for themselves, anew in each session.
func isBookkeeping(entry string) bool {
	return slices.ContainsFunc([]string{"_=", "PWD=", "OLDPWD=", "SHLVL=", "CLAUDE", "CODEX_", "GEMINI_CLI", "OPENCODE"},
		func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
}

// A caller is the process behind a system call.
type caller struct {
	call *sandbox.Call
	exec *sandbox.Exec // if the call is one, and so itself waits for the answer

	once    sync.Once
	process mediator.Process // zero if it was gone before anyone looked
}

func (c *caller) identify() mediator.Process {
	c.once.Do(func() {
		pid := c.call.Process()
		if start, _, ok := sandbox.Ancestry(pid); ok {
			c.process = mediator.Process{ID: pid, Start: start}
		}
	})
	return c.process
}

func (c *caller) Lineage() (lineage []mediator.Process) {
	const deepest = 256
	child := c.identify()
	for pid := child.ID; pid != os.Getpid() && len(lineage) < deepest; {
		start, parent, ok := sandbox.Ancestry(pid)
		// One that is younger than its child has only taken over the id.
		if !ok || start > child.Start {
			break
		}
		child = mediator.Process{ID: pid, Start: start}
		lineage, pid = append(lineage, child), parent
	}
	return lineage
}

func (c *caller) Waiting() bool {
	if c.exec != nil {
		return c.exec.Unchanged() // a yes is to what was shown
	}
	process := c.identify()
	start, _, ok := sandbox.Ancestry(process.ID)
	return process.ID == 0 || ok && start == process.Start
}
