package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/catalog/builtin"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/hook"
	"linde.example/linde/internal/host"
	"linde.example/linde/internal/operator"
)

func init() { register(newGuard) }

func newGuard() *cobra.Command {
	var (
		name, scope   string
		options       host.Options
		write, remove bool
	)
	cmd := &cobra.Command{
		Use:   "guard --host HOST [--tool PROGRAM]... [--write | --remove]",
		Short: "Guard the tool calls of an agent that runs outside the sandbox",
		Long: `Print, install or remove linde's hook for an agent host. The hook judges every
tool call. For each --tool the host also gets rules of its own, which deny that
program's irreversible commands and ask about its remote ones. A program that
the catalog lacks is learned first.

This is a guard rail against mistakes. For a boundary, use "linde run".`,
		Example: `  linde guard --host claude-code --write
  linde guard --host codex --tool alegra --all-writes --only
  sudo linde guard --host gemini --scope managed --write`,
		Args: cobra.NoArgs,
		RunE: withDirs(func(cmd *cobra.Command, dirs operator.Dirs, _ []string) error {
			h, err := host.Named(name)
			if !slices.Contains(host.Scopes(), host.Scope(scope)) {
				err = fmt.Errorf("the scope must be user, project or managed, not %q", scope)
			} else if options.ReadOnly && name != host.CodexName {
				err = errors.New("--read-only is Codex's sandbox; for another host, see --mcp-only or `linde run`")
			} else if write && remove {
				err = errors.New("give --write or --remove, not both")
			}
			if err := errors.Join(err, checkToolOptions(options)); err != nil {
				return exit(exitUsage, err)
			}
			g, err := hook.Place(h, host.Scope(scope), dirs)
			if err != nil {
				return err
			}
			if remove {
				return removeGuard(cmd, g)
			}
			if options.Tools, err = knownTools(cmd, dirs, options.Tools); err != nil {
				return err
			}
			if err := hook.Configure(g, options, dirs); err != nil {
				return err
			}
			if write {
				return installGuard(cmd, g)
			}
			for _, snippet := range g.Snippets() {
				printSnippet(cmd.OutOrStdout(), snippet)
			}
			sayGaps(cmd.ErrOrStderr(), g)
			display.Say(cmd.ErrOrStderr(), "hint: to merge this into your settings, run `%s`", g.Again)
			return nil
		}),
	}
	hostFlags(cmd, &name, &options)
	flags := cmd.Flags()
	flags.BoolVar(&options.ReadOnly, "read-only", false, "Codex: also set its read-only sandbox, for unattended use")
	flags.StringVar(&scope, "scope", string(host.User), "whose settings: user, project or managed")
	flags.BoolVar(&write, "write", false, "merge it into the host's settings, and test it")
	flags.BoolVar(&remove, "remove", false, "take out what --write added")
	return cmd
}

// knownTools returns the catalog's names for programs, after learning those that it lacks.
func knownTools(cmd *cobra.Command, dirs operator.Dirs, programs []string) (names []string, err error) {
	for _, program := range programs {
		name := catalog.ProgramName(program)
		tool, err := builtin.Open(dirs).Tool(name)
		if tool != nil {
			name = tool.Name
		} else if err == nil {
			// The list to review goes to stderr, as stdout is for the settings.
			learner := &cobra.Command{}
			learner.SetOut(cmd.ErrOrStderr())
			learner.SetContext(cmd.Context())
			err = learnTool(learner, dirs, []string{program})
		}
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func printSnippet(out io.Writer, snippet host.Snippet) {
	fmt.Fprintf(out, "# %s\n%s\n", display.Text(snippet.Path), snippet.Text)
}

func sayGaps(stderr io.Writer, g *host.Guard) {
	for _, gap := range g.Gaps() {
		display.Say(stderr, "note: %s", gap)
	}
}

// report says what became of each file, and fails if one was left alone.
func report(cmd *cobra.Command, outcomes []host.Outcome, changed string) error {
	stderr, left := cmd.ErrOrStderr(), 0
	for _, o := range outcomes {
		switch {
		case o.Err != nil:
			left++
			display.Say(stderr, "left %s alone: %v", o.Path, o.Err)
			if o.Addition != "" {
				printSnippet(cmd.OutOrStdout(), host.Snippet{Path: o.Path, Text: o.Addition})
			}
		case o.Changed:
			display.Say(stderr, "%s %s", changed, o.Path)
		default:
			display.Say(stderr, "%s is up to date", o.Path)
		}
		if len(o.Yielded) > 0 {
			display.Say(stderr, "note: kept your own value of %s; the hook covers it", strings.Join(o.Yielded, ", "))
		}
	}
	if left > 0 {
		return action.WithHint(fmt.Errorf("%s could not be changed", display.Count(left, "file")), "correct that and run this again, or make the change by hand")
	}
	return nil
}

func installGuard(cmd *cobra.Command, g *host.Guard) error {
	stderr := cmd.ErrOrStderr()
	if earlier, installed, _ := g.Installed(); installed && !slices.Equal(earlier.Flags(), g.Flags()) && len(earlier.Flags()) > 0 {
		display.Say(stderr, "this replaces the guard that had %s", host.ShellWords(earlier.Flags()...))
	}
	outcomes, err := g.Install()
	if err := errors.Join(err, report(cmd, outcomes, "wrote")); err != nil {
		return err
	}
	sayGaps(stderr, g)
	if g.Scope == host.Project {
		display.Say(stderr, "note: the hook names this machine's paths, so each person who shares the file must run `%s`", g.Again)
	}
	if g.Scope == host.Managed {
		display.Say(stderr, "note: every user must be able to run %s, and none to change it", g.Command[0])
	}
	if err := errors.Join(g.Current(), g.SelfTest(cmd.Context())); err != nil {
		return fmt.Errorf("the self-test failed: %w", err)
	}
	if err := g.SwitchedOff(); err != nil {
		return action.WithHint(fmt.Errorf("the guard is installed, but its hook will not run here: %w", err), "change that, then check with `linde doctor`")
	}
	display.Say(stderr, "the self-test passed; %s is guarded from its next start", g.Host.Title)
	return nil
}

func removeGuard(cmd *cobra.Command, g *host.Guard) error {
	_, recorded, _ := g.Installed()
	outcomes, err := g.Remove()
	if err := errors.Join(err, report(cmd, outcomes, "took the guard out of")); err != nil {
		return err
	}
	switch stderr := cmd.ErrOrStderr(); {
	case len(outcomes) == 0:
		display.Say(stderr, "the %s settings of %s hold no guard", g.Scope, g.Host.Title)
	case !recorded:
		display.Say(stderr, "note: linde has no record of this guard, so any rules among your own settings were left")
	case g.Host.Name == host.CodexName:
		display.Say(stderr, "note: Codex trusts a hook by its position, so any that you added after linde's must be trusted again")
	}
	return nil
}
