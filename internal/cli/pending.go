package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/approval"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/operator"
)

func init() { register(newPending) }

func newPending() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "pending [ID]",
		Short: "Show the requests that wait for your answer",
		Long: `Show what tasks have asked for and nobody has answered, oldest first, with all
that an approval would bind. A request waits for an hour.`,
		Example: `  linde pending
  linde pending --json | jq -r '.[].id'`,
		Args: cobra.MaximumNArgs(1),
		RunE: withApprovals(func(cmd *cobra.Command, store *approval.Store, ids []string) error {
			requests, err := store.Pending()
			if err != nil {
				return err
			}
			if len(ids) > 0 {
				if requests = slices.DeleteFunc(requests, func(r approval.Request) bool { return r.ID != ids[0] }); len(requests) == 0 {
					return approval.NoRequest(ids[0])
				}
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(requests)
			}
			if len(requests) == 0 {
				display.Say(os.Stderr, "nothing is pending")
			}
			for i, r := range requests {
				if i > 0 {
					fmt.Fprintln(cmd.OutOrStdout())
				}
				showRequest(cmd.OutOrStdout(), r)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func withApprovals(run func(*cobra.Command, *approval.Store, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dirs, err := operator.Locate()
		if err != nil {
			return err
		}
		return run(cmd, approval.Open(dirs), args)
	}
}

func showRequest(w io.Writer, r approval.Request) {
	fmt.Fprintf(w, "%s  asked at %s\n", r.ID, r.Created.Local().Format(time.TimeOnly))
	for _, row := range approval.Describe(r) {
		fmt.Fprintf(w, "  %-9s %s\n", row.Label, row.Text)
	}
	var flags []string
	for _, scope := range r.Choices[1:] {
		flags = append(flags, "--"+string(scope))
	}
	wider := ""
	if len(flags) > 0 {
		wider = " [" + strings.Join(flags, " | ") + "]"
	}
	fmt.Fprintf(w, "  %-9s linde approve %s%s, or linde deny %[2]s\n", "answer", r.ID, wider)
}
