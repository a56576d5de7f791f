package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/display"
	"linde.example/linde/internal/history"
	"linde.example/linde/internal/receipt"
)

func init() { register(newPruneCommand) }

func newPruneCommand() *cobra.Command {
	var before time.Time
	cmd := &cobra.Command{
		Use:   "prune --before TIME",
		Short: "Delete the receipts of old tasks, on the record",
		Long: `Delete the receipts of each task that last acted before TIME. The signed ledger
records each deletion and keeps the task's seal, so "linde verify" still passes.
A running task is kept, and a damaged record is refused.

This cannot be undone. To keep the evidence, run "linde export" first.`,
		Example: `  linde export --until 90d > old.bundle && linde prune --before 91d`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if before.IsZero() {
				return exit(exitUsage, errors.New("say how old, as in --before 90d"))
			}
			return withReceipts(cmd, func(store *receipt.Store) error {
				pruned, err := store.Prune(before)
				if err == nil || pruned > 0 {
					fmt.Fprintf(cmd.OutOrStdout(), "pruned %s\n", display.Count(pruned, "task"))
				}
				return err
			})
		},
	}
	cmd.Flags().Func("before", "prune tasks that last acted before this `TIME`: 90d, 2027-01-31", func(text string) (err error) {
		before, _, err = history.ParseTime(text, time.Now())
		return err
	})
	return cmd
}
