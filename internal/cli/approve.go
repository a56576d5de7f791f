package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/approval"
	"linde.example/linde/internal/display"
)

func init() { register(newApprove, newDeny, newRevoke) }

func newApprove() *cobra.Command {
	var forTask, always bool
	cmd := &cobra.Command{
		Use:   "approve [ID]...",
		Short: "Say yes to a request, or wait for requests to answer",
		Long: `Approve a pending request. An action that is being held goes on. One that was
already blocked passes once if it is tried again within 15 minutes, with the same
arguments, in the same workspace and under the same policy.

With no ID, stay on this terminal and ask about each request as it comes.
Meanwhile, actions that need approval are held instead of blocked.`,
		Example: `  linde approve 5f3a9c1e
  linde approve --always 5f3a9c1e
  linde approve`,
		RunE: withApprovals(func(cmd *cobra.Command, store *approval.Store, ids []string) error {
			scope := approval.Once
			if forTask {
				scope = approval.ForTask
			} else if always {
				scope = approval.Always
			}
			if len(ids) == 0 && (scope != approval.Once || !term.IsTerminal(syscall.Stdin) || !term.IsTerminal(syscall.Stdout)) {
				return exit(exitUsage, action.WithHint(errors.New("name the request to approve"),
					"`linde pending` lists them; on a terminal, a plain `linde approve` asks about each"))
			} else if len(ids) == 0 {
				return attend(cmd.Context(), store)
			}
			return answerEach(ids, func(id string) (approval.Request, error) { return store.Approve(id, scope, approval.Command) })
		}),
	}
	cmd.Flags().BoolVar(&forTask, "task", false, "also approve the same command or host for the rest of the task")
	cmd.Flags().BoolVar(&always, "always", false, "also write it into your policy for this repository, until you revoke it")
	cmd.MarkFlagsMutuallyExclusive("task", "always")
	return cmd
}

func newDeny() *cobra.Command {
	return &cobra.Command{
		Use:   "deny [ID]...",
		Short: "Say no to a request",
		Long: `Refuse a pending request, or take back an approval that has not been used.
With no ID, refuse all that are pending.`,
		Example: `  linde deny 5f3a9c1e`,
		RunE: withApprovals(func(_ *cobra.Command, store *approval.Store, ids []string) error {
			if len(ids) == 0 {
				requests, err := store.Pending()
				if err != nil {
					return err
				} else if len(requests) == 0 {
					display.Say(os.Stderr, "nothing is pending")
				}
				for _, r := range requests {
					ids = append(ids, r.ID)
				}
			}
			return answerEach(ids, func(id string) (approval.Request, error) { return store.Deny(id, approval.Command) })
		}),
	}
}

func answerEach(ids []string, answer func(id string) (approval.Request, error)) (failed error) {
	for _, id := range ids {
		if r, err := answer(id); err != nil {
			failed = errors.Join(failed, err)
		} else {
			sayAnswer(r)
		}
	}
	return failed
}

func sayAnswer(r approval.Request) {
	said := "denied"
	switch r.Answer.Scope {
	case approval.Once:
		said = "approved once"
	case approval.ForTask:
		said = "approved for the task"
	case approval.Always:
		said = "approved for always in " + r.Repository
	}
	display.Say(os.Stderr, "%s: %s (%s)", said, r.Name(), r.ID)
}

// attend asks about requests as they come, until it is interrupted.
func attend(ctx context.Context, store *approval.Store) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	detach, err := store.Attach()
	if err != nil {
		return err
	}
	defer detach()
	display.Say(os.Stderr, "waiting for requests; press Ctrl-C to stop")
	waiting := func() (requests []approval.Request) {
		if ctx.Err() == nil {
			requests, err = store.Pending()
		}
		return requests
	}
	for interrupted := false; !interrupted && err == nil && ctx.Err() == nil; {
		if len(waiting()) == 0 {
			time.Sleep(100 * time.Millisecond)
			continue
		}
		var answered []approval.Request
		prompt := approval.Prompt{
			Store: store, Via: approval.Command, Keys: syscall.Stdin, Screen: syscall.Stdout,
			Answered: func(r approval.Request) { answered = append(answered, r) },
		}
		fmt.Print("\a\x1b[?1049h\x1b[?2004h") // the bell, a screen of its own, and pastes in brackets
		interrupted = prompt.Ask(waiting)
		fmt.Print("\x1b[?2004l\x1b[?1049l")
		for _, r := range answered {
			sayAnswer(r)
		}
	}
	return err
}

func newRevoke() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "revoke [RULE]...",
		Short: "List standing approvals, or end one",
		Long: `End an approval that was given for a task or for always. With no RULE, list them.

A task reads its policy once, so one that started while a rule for always was
there keeps it until it ends.`,
		Example: `  linde revoke
  linde revoke 7be04d12`,
		RunE: withApprovals(func(cmd *cobra.Command, store *approval.Store, ids []string) error {
			for _, id := range ids {
				rule, err := store.Revoke(id)
				if err != nil {
					return err
				}
				display.Say(os.Stderr, "revoked: %s in %s", rule.Reach, rule.Repository)
			}
			if len(ids) > 0 {
				return nil
			}
			rules, err := store.Rules()
			switch {
			case err != nil:
				return err
			case asJSON:
				return json.NewEncoder(cmd.OutOrStdout()).Encode(rules)
			case len(rules) == 0:
				display.Say(os.Stderr, "there are no standing approvals")
				return nil
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "RULE\tFOR\tEFFECT\tWHAT\tIN")
			for _, r := range rules {
				fmt.Fprintf(table, "%s\t%s %s\t%s\t%s\t%s\n", r.ID, r.Scope, r.Task, r.Reach.Effect, display.Text(r.Reach.String()), display.Text(r.Repository))
			}
			return table.Flush()
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "list them as a JSON array")
	return cmd
}
