package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/catalog/builtin"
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
			console := host.Console{Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr()}
			if remove {
				return console.Remove(g)
			}
			if options.Tools, err = knownTools(cmd, dirs, options.Tools); err != nil {
				return err
			}
			if err := hook.Configure(g, options, dirs); err != nil {
				return err
			}
			if write {
				return console.Install(cmd.Context(), g)
			}
			console.Print(g)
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
