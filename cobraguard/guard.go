package cobraguard

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/host"
	"linde.example/linde/internal/operator"
)

// A choice is what "agent guard" passes on to "agent hook".
type choice struct {
	host      string
	allWrites bool
}

func (c *choice) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.host, "host", "", "the agent `HOST`: "+host.Names)
	cmd.Flags().BoolVar(&c.allWrites, "all-writes", false, "block every command that is not a read")
}

// guard returns the guard of root, without its rules, whose hook is the program at binary.
func (c choice) guard(root *cobra.Command, binary string) (*host.Guard, error) {
	h, err1 := host.Named(c.host)
	dirs, err2 := operator.Locate()
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	name, options := root.Name(), host.Options{AllWrites: c.allWrites}
	flags := append([]string{"--host", h.Name}, options.Flags()...)
	return &host.Guard{
		Host: h, Scope: host.User, Options: options, Owner: name,
		Command: append([]string{binary, "agent", "hook"}, flags...),
		Again:   host.ShellWords(slices.Concat([]string{name, "agent", "guard"}, flags, []string{"--write"})...),
		Home:    dirs.Home, Records: filepath.Join(filepath.Dir(dirs.State), name, "guard"),
	}, nil
}

func (c choice) rules(root *cobra.Command) []host.Rule {
	return host.Rules(describeTool(root, insideOutcome), func(a action.Action) action.Verdict {
		if c.allWrites && a.Effect != action.Read {
			return action.Deny
		}
		return a.Effect.Default()
	})
}

func newAgentGuard() *cobra.Command {
	var (
		chosen        choice
		write, remove bool
	)
	cmd := &cobra.Command{
		Use:   "guard --host HOST [--all-writes] [--write | --remove]",
		Short: "Print, install or remove the hook and rules for an agent host",
		Long: `Have an agent host block this program's irreversible commands and ask about
its remote changes, by shell and by MCP. Reads and other programs are left alone.

This is a guard rail against mistakes: a script on disk is not looked into.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root := cmd.Root()
			display.Program = root.Name()
			binary, err := host.StableBinary(root.Name())
			if err != nil {
				return err
			}
			g, err := chosen.guard(root, binary)
			if err != nil {
				return err
			}
			g.Rules, cmd.SilenceUsage = chosen.rules(root), true
			switch console := (host.Console{Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr()}); {
			case remove:
				err = console.Remove(g)
			case write:
				err = console.Install(cmd.Context(), g)
			default:
				console.Print(g)
			}
			// The program prints errors in its own way, which knows no hints.
			if hinted, ok := errors.AsType[*action.Hinted](err); ok {
				return fmt.Errorf("%w; %s", err, hinted.Hint)
			}
			return err
		},
	}
	chosen.addFlags(cmd)
	cmd.Flags().BoolVar(&write, "write", false, "merge it into your settings, and test it")
	cmd.Flags().BoolVar(&remove, "remove", false, "take out what --write added")
	cmd.MarkFlagsMutuallyExclusive("write", "remove")
	SetEffect(cmd, Read)
	// Either could take the guard away, so an agent is blocked.
	SetFlagEffect(cmd, "write", Irreversible)
	SetFlagEffect(cmd, "remove", Irreversible)
	return cmd
}
