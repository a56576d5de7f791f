package learn

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/action"
)

// cobraProgram answers with a real cobra tree, in which every command calls ran.
func cobraProgram(ran func(what string)) Probe {
	var oneAtATime sync.Mutex // cobra's completion has global state
	return func(_ context.Context, args ...string) (Output, error) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		run := func(cmd *cobra.Command, _ []string) { ran(cmd.CommandPath()) }
		list := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Run: run}
		list.Flags().String("status", "", "which")
		list.Flags().Bool("all", false, "every page")
		_ = list.MarkFlagRequired("status")
		get := &cobra.Command{Use: "get COMMAND", Run: run}
		get.ValidArgsFunction = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			ran("a completion function")
			return []string{"delete"}, 0
		}
		invoices := &cobra.Command{Use: "invoices", Aliases: []string{"inv"}}
		invoices.AddCommand(list, get,
			&cobra.Command{Use: "void", DisableFlagParsing: true, Run: run},
			&cobra.Command{Use: "show", Hidden: true, Run: run})
		root := &cobra.Command{Use: "acme", Args: cobra.ArbitraryArgs, DisableFlagParsing: true, Run: run}
		root.PersistentFlags().String("profile", "", "who")
		root.AddCommand(invoices)
		var stdout, stderr strings.Builder
		root.SetOut(&stdout)
		root.SetErr(&stderr)
		root.SetArgs(args)
		_ = root.Execute()
		return Output{stdout.String(), stderr.String()}, nil
	}
}

func TestCobraIsWalkedWithoutRunningACommand(t *testing.T) {
	var ran []string
	probe := cobraProgram(func(what string) { ran = append(ran, what) })
	expectEffects(t, probe, Cobra, map[string]action.Effect{
		"inv ls --all --status void":       action.Read,
		"invoices get delete":              action.Read,
		"invoices show":                    action.Remote,
		"invoices --profile list void 1":   action.Irreversible,
		"invoices void 1 --profile --help": action.Irreversible,
	})
	if len(ran) > 0 {
		t.Errorf("the walk ran %q", ran)
	}
	if _, _ = probe(t.Context(), "invoices", "void", "--help"); len(ran) != 1 {
		t.Error("the control did not run the command")
	}
}
