package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/receipt"
)

func init() { register(newVerifyCommand) }

// maxFindings is how many findings of one sort `linde verify` spells out.
const maxFindings = 20

func newVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check that no receipt was changed or removed",
		Long: `Check every receipt against its seal and the signed checkpoint. Exit status 1
means damage: an edited, dropped or reordered line, a log cut short, a removed
task or a changed policy document.

The unsealed or torn end of a log is reported, and is not damage. Tasks that are
no longer running are then sealed.`,
		Example: "  linde verify",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withReceipts(cmd, func(store *receipt.Store) error { return verifyReceipts(cmd, store) })
		},
	}
}

func verifyReceipts(cmd *cobra.Command, store *receipt.Store) error {
	report, err := store.Verify()
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	for _, tail := range report.Tails[:min(len(report.Tails), maxFindings)] {
		fmt.Fprintln(out, tail)
	}
	if more := len(report.Tails) - maxFindings; more > 0 {
		fmt.Fprintf(out, "and %s with an unsealed end\n", display.Count(more, "more task"))
	}
	if n := len(report.Damage); n > 0 {
		return errors.Join(append(report.Damage[:min(n, maxFindings)], action.WithHint(
			fmt.Errorf("the record is damaged in %s", display.Count(n, "place")),
			"keep "+store.Path()+" as evidence; move it aside to start a new record"))...)
	}
	fmt.Fprintf(out, "intact: %s in %s\n", display.Count(report.Lines, "line"), display.Count(report.Tasks, "task"))
	if len(report.Tails) > 0 {
		if err := store.SealIdle(); err != nil {
			display.Say(cmd.ErrOrStderr(), "cannot seal the tasks that have ended: %v", err)
		}
	}
	return nil
}
