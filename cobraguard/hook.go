package cobraguard

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/host"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/shell"
	"linde.example/linde/internal/toolcall"
)

func newAgentHook() *cobra.Command {
	var chosen choice
	cmd := &cobra.Command{
		Use:   "hook --host HOST",
		Short: "Answer one tool call of an agent host",
		Long: `Read one hook payload from stdin and judge its use of this program. Hosts run
this; "agent guard" installs it. To block, it exits 2 with the reason on stderr.`,
		// Args comes before the program's hooks and required flags. The host
		// obeys the exit status, so that is not left to the program's main.
		Args: func(cmd *cobra.Command, _ []string) error {
			os.Exit(serveHook(cmd, chosen))
			return nil
		},
		Run: nothing,
	}
	chosen.addFlags(cmd)
	SetEffect(cmd, Read)
	return cmd
}

func serveHook(cmd *cobra.Command, chosen choice) (status int) {
	root := cmd.Root()
	display.Program = root.Name()
	g, err := chosen.guard(root, os.Args[0])
	reply := host.Reply{Status: host.ExitBlock, Err: err}
	if err == nil {
		reply = g.Host.Serve(cmd.Context(), os.Stdin, hook{root: root, chosen: chosen, guard: g}.decide)
	}
	if reply.Err != nil {
		display.Error(os.Stderr, reply.Err)
	}
	if _, err := fmt.Print(reply.Stdout); err != nil && reply.Stdout != "" {
		return host.ExitBlock
	}
	return reply.Status
}

// A hook judges an agent's calls of one program, and attempts on the guard itself.
type hook struct {
	root   *cobra.Command
	chosen choice
	guard  *host.Guard
}

func (h hook) decide(_ context.Context, c host.Call) (action.Verdict, error) {
	if c.Kind == host.Probe {
		return action.Deny, host.ErrProbe
	}
	if c.After || c.Kind == host.Other {
		return action.Allow, nil
	}
	verdict, gravest := action.Allow, action.Action{}
	for _, part := range h.parts(c) {
		if v := verdictOn(part.Action); v < verdict {
			verdict, gravest = v, part.Action
		}
	}
	if verdict == action.Allow {
		return verdict, nil
	}
	if verdict == action.Ask && !h.guard.Host.CanAsk() {
		if h.guard.Rules = h.chosen.rules(h.root); h.guard.RuleAsks(c) {
			return action.Allow, nil
		}
		if !c.Bypass {
			gravest.Safer = "write the command out plainly and alone, with its flags last, so that " + h.guard.Host.Title +
				" can ask (if it is so, the user must run `" + h.guard.Again + "` again)"
		}
	}
	return verdict, refusal(gravest)
}

// parts returns all that there is to judge in a call.
func (h hook) parts(c host.Call) []shell.Part {
	dir, err := h.guard.Host.Root()
	if err != nil {
		dir = h.guard.Home // the folder has been deleted
	}
	dir = operator.Resolve(dir)
	tools := catalog.New(shell.Wrappers())
	tools.Add(&catalog.Command{Name: h.root.Name(), Aliases: aliasesOf(h.root)})
	t := toolcall.Translator{
		Analyzer: shell.Analyzer{Catalog: tools, Place: catalog.LocalPlace(dir, h.guard.Home)},
		Options:  host.Options{Tools: []string{h.root.Name()}, Only: true, AllWrites: h.chosen.allWrites},
	}
	if binary, err := os.Executable(); err == nil {
		t.Own = []string{operator.Resolve(binary)}
	}
	parts := t.Parts(c, dir)
	// Most calls are of other programs, and need not wait for a large tree to be read.
	if c.Kind == host.MCP || slices.ContainsFunc(parts, func(p shell.Part) bool { return slices.Index(p.Action.Command.Words, h.root.Name()) == 0 }) {
		tools.Add(describeTool(h.root, insideOutcome))
		parts = t.Parts(c, dir)
	}
	tampering := t.Tampering(parts)
	for i, part := range parts {
		parts[i].Action = h.reread(part.Action)
	}
	return append(tampering, t.Select(parts, c)...)
}

// reread gives cobra the last word on what an argv runs, and keeps the graver
// reading. Cobra alone knows prefixes, normalized flags and effect functions.
func (h hook) reread(a action.Action) action.Action {
	argv, name := a.Command.Argv, h.root.Name()
	if len(argv) == 0 || len(a.Command.Words) == 0 {
		return a
	}
	if program := a.Command.Words[0]; program == name {
		if own := foresee(h.root, argv[1:]).action(); own.Effect <= a.Effect && own.Effect != action.Read {
			return own
		}
	} else if program != "echo" && program != "printf" {
		// Only the common wrappers are known. Any other, such as "find -exec", shows by the words that it is given.
		for i := 1; i < len(argv); i++ {
			if catalog.ProgramName(argv[i]) != name {
				continue
			}
			if in := foresee(h.root, argv[i+1:min(len(argv), i+maxWrapped)]); in.cmd.HasParent() && in.effect() != action.Read {
				return in.action()
			}
		}
	}
	return a
}

// maxWrapped is how many words are read of a command that another program may run.
const maxWrapped = 64

func (in invocation) action() action.Action {
	a := action.Action{Kind: action.Exec, Effect: in.effect(), Command: action.Command{Words: wordsOf(in.cmd)}}
	switch {
	case a.Effect == action.Opaque:
		a.Why = "has arguments whose effect cannot be known before it runs"
	case a.Effect == action.Irreversible && isOwn(in.cmd):
		a.Why = "would change what guards the agent"
	case a.Effect == action.Irreversible && insideOutcome(in.cmd).Effect != action.Irreversible:
		a.Why = "cannot be undone with these arguments"
	}
	return a
}

func verdictOn(a action.Action) action.Verdict {
	if a.Settled != nil {
		return a.Settled.Verdict
	}
	return a.Effect.Default()
}

// refusal names the action, the rule and the way forward.
func refusal(a action.Action) error {
	word, why, rule := "denied", "cannot be undone", "an agent may not do what is irreversible"
	hint := "ask the user to run it in a terminal"
	if verdictOn(a) == action.Ask {
		word, why, rule = "needs approval", "changes something outside this machine", "an agent must ask about what is "+a.Effect.String()
	}
	if a.Settled != nil {
		rule, hint = a.Settled.Rule.Text, cmp.Or(a.Settled.Hint, hint)
	}
	hints := slices.DeleteFunc([]string{a.Safer, hint}, func(way string) bool { return way == "" || strings.Contains(way, "linde tool learn") })
	return action.WithHint(fmt.Errorf("%s: %q %s (%s)", word, a.String(), cmp.Or(a.Why, why), rule), strings.Join(hints, "; or "))
}
