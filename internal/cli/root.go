// Package cli is linde's command line. Each file adds one command, which
// parses flags, calls the package that does the work and prints the result.
package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
)

// Exit statuses that linde gives of its own accord.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitCannotStart = 125
)

// version is set by the release build.
var version string

// commands holds a constructor for each top-level command.
var commands []func() *cobra.Command

func register(constructors ...func() *cobra.Command) { commands = append(commands, constructors...) }

// An exitError ends linde with a given status, after showing err if there is one.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.err) }

func exit(status int, err error) error { return &exitError{status: status, err: err} }

// Main runs the command that args name and returns the exit status.
func Main(args []string) int {
	takeSigningKey()
	root := NewRoot()
	root.SetArgs(args)
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	status := exitFailure
	if exit, ok := errors.AsType[*exitError](err); ok {
		status, err = exit.status, exit.err
	} else if !parsed {
		status, err = usageError(cmd, err)
	}
	if err != nil {
		display.Error(os.Stderr, err)
	}
	return status
}

func usageError(cmd *cobra.Command, err error) (int, error) {
	hint := fmt.Sprintf("see `%s --help`", cmd.CommandPath())
	if cmd.Name() == "run" {
		// Any lower status could be the confined command's own.
		return exitCannotStart, action.WithHint(err, hint)
	}
	return exitUsage, action.WithHint(err, hint)
}

// group returns a command that only holds others, and refuses a name that it lacks.
func group(use, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:                        use,
		Short:                      short,
		SuggestionsMinimumDistance: 2,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return fmt.Errorf("unknown command %q; did you mean %q?", args[0], near[0])
			}
			return fmt.Errorf("unknown command %q", args[0])
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(subcommands...)
	return cmd
}

// NewRoot returns the tree of commands.
func NewRoot() *cobra.Command {
	root := group("linde", "Run a coding agent on a repository that you do not trust")
	root.Long = `linde stands between a coding agent and what the agent can affect. Policy can
only narrow, the agent holds no real secret, and every action leaves a receipt.`
	root.Example = `  linde run -- bash      work in this repository, confined
  linde log              see what happened
  linde doctor           see what this machine supports`
	root.Version = buildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	for _, construct := range commands {
		root.AddCommand(construct())
	}
	return root
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
