package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/history"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/receipt"
)

func init() { register(newLogCommand) }

// defaultTasks is how many tasks `linde log` shows a person who asks for nothing in particular.
const defaultTasks = 10

func newLogCommand() *cobra.Command {
	var query history.Query
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Show what tasks did, and what they were refused",
		Long: `Show receipts by task, the newest last. Each action has one of four results:

  allowed       permitted, and happened
  failed        permitted, and went wrong
  blocked       refused, so it did not happen
  inconclusive  permitted or put to the user, but its end was never seen

With no option, this is an overview of the ten newest tasks. With a filter or
--json, it covers every task. A command is stored as its words, flag names and
target; its other arguments only as a keyed digest.`,
		Example: `  linde log
  linde log --task last
  linde log --result blocked,failed --since 2h
  linde log --json | jq -r .requested_capability`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if query.Last < 0 {
				return exit(exitUsage, errors.New("--last must not be negative"))
			}
			if cmd.Flags().NFlag() == 0 {
				query.Last = defaultTasks
			}
			return withReceipts(cmd, func(store *receipt.Store) error { return showLog(cmd, store, query, asJSON) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print every receipt as JSON, one a line")
	flags.StringVar(&query.Task, "task", "", "only the task whose `ID` starts so, or \""+history.Newest+"\"")
	flags.IntVarP(&query.Last, "last", "n", 0, "only the `N` newest tasks that match; 0 for all")
	flags.Func("result", "only these `RESULTS`: allowed, blocked, failed, inconclusive", func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			var result action.Result
			if err := result.UnmarshalText([]byte(strings.TrimSpace(name))); err != nil {
				return err
			}
			query.Results = append(query.Results, result)
		}
		return nil
	})
	periodFlags(cmd, &query)
	return cmd
}

func periodFlags(cmd *cobra.Command, query *history.Query) {
	flags := cmd.Flags()
	flags.Func("since", "only from this `TIME` on: 90m, 7d, 14:30, 2027-01-31", func(text string) (err error) {
		query.Since, _, err = history.ParseTime(text, time.Now())
		return err
	})
	flags.Func("until", "only up to this `TIME`", func(text string) (err error) {
		_, query.Until, err = history.ParseTime(text, time.Now())
		return err
	})
}

func showLog(cmd *cobra.Command, store *receipt.Store, query history.Query, asJSON bool) error {
	// A full or read-only disk must not keep anyone from reading. verify says what is unsealed.
	_ = store.SealIdle()
	out := bufio.NewWriter(cmd.OutOrStdout())
	if asJSON {
		return cmp.Or(history.WriteJSON(out, store, query), out.Flush())
	}
	shown, earlier, err := history.WriteText(out, store, query)
	if err := cmp.Or(err, out.Flush()); err != nil {
		return err
	}
	if shown == 0 {
		display.Say(cmd.ErrOrStderr(), "no receipt matches")
	} else if earlier > 0 && !cmd.Flags().Changed("last") {
		display.Say(cmd.ErrOrStderr(), "%s not shown; `linde log --last 0` shows all", display.Count(earlier, "older task"))
	}
	return nil
}

// withReceipts opens the operator's receipts for use, or says that there are none.
func withReceipts(cmd *cobra.Command, use func(*receipt.Store) error) error {
	err := needReceipts(use)
	if errors.Is(err, errNoReceipts) {
		display.Say(cmd.ErrOrStderr(), "%v", err)
		return nil
	}
	return err
}

var errNoReceipts = errors.New("no receipts yet")

// needReceipts is withReceipts for a command that fails without them.
func needReceipts(use func(*receipt.Store) error) error {
	dirs, err := operator.Locate()
	if err != nil {
		return err
	}
	store, err := receipt.OpenStore(dirs.State)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w in %s", errNoReceipts, dirs.State)
	} else if err != nil {
		return fmt.Errorf("cannot read receipts: %w", err)
	}
	defer store.Close()
	return use(store)
}
