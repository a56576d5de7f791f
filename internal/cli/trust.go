package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/sandbox"
	"linde.example/linde/internal/session"
	"linde.example/linde/internal/trust"
)

func init() { register(newTrust) }

func newTrust() *cobra.Command {
	var yes, revoke bool
	cmd := &cobra.Command{
		Use:   "trust [FOLDER]",
		Short: "Let agents load a repository's hooks and servers, as they are now",
		Long: `Show a repository's instruction and config files, or what has changed in them, and
ask whether to trust them. An agent under linde run then loads the repository's
hooks and servers, inside the sandbox, until one of those files changes. Trust
grants no file, host or secret.`,
		Example: `  linde trust
  linde trust --yes ~/code/app
  linde trust --revoke`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case sandbox.Inside():
				return action.WithHint(errors.New("trust is kept outside the sandbox, and cannot be changed from inside"),
					"run `linde trust` yourself, in another terminal")
			case revoke:
				return revokeTrust(args)
			}
			return grantTrust(cmd.OutOrStdout(), args, yes)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "trust what is shown without asking")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting the repository")
	return cmd
}

func revokeTrust(args []string) error {
	s, err := loadFolder(new(session.Options), args)
	if err != nil {
		return err
	}
	defer s.Close()
	was, err := trust.Revoke(s.Dirs, s.Workspace.Root)
	if was {
		display.Say(os.Stderr, "%s is no longer trusted; a running agent keeps what it has loaded", s.Workspace.Root)
	} else if err == nil {
		display.Say(os.Stderr, "%s was not trusted", s.Workspace.Root)
	}
	return err
}

func grantTrust(out io.Writer, args []string, yes bool) error {
	s, report, err := scanFolder(session.Options{}, args)
	if err != nil {
		return err
	}
	defer s.Close()
	root := s.Workspace.Root
	old, err := trust.Read(s.Dirs, root)
	switch {
	case err != nil:
		return err
	case report.Incomplete != nil:
		return report.Incomplete
	case report.Trust == trust.Trusted:
		display.Say(os.Stderr, "%s is trusted, and nothing has changed", root)
		return nil
	}
	// Taken before the question, so that an edit during the wait is not trusted.
	pin := trust.Take(s.Workspace, report.Pinned)
	if err := report.Print(out); err != nil {
		return err
	}
	if old != nil {
		printChanges(out, old.Changes(pin))
	}
	files := display.Count(len(report.Pinned), "instruction and config file")
	if !yes {
		if err := confirmTrust(files); err != nil {
			return err
		}
	}
	if err := pin.Save(s.Dirs); err != nil {
		return err
	}
	display.Say(os.Stderr, "trusted %s, with %s", root, files)
	return nil
}

func printChanges(out io.Writer, changes []trust.Change) {
	for _, change := range changes {
		fmt.Fprintf(out, "\n%s: %s\n", change.How, display.Text(change.Name))
		for _, line := range change.Lines {
			fmt.Fprintf(out, "  %s\n", display.Text(strings.ReplaceAll(line, "\t", "    ")))
		}
	}
}

func confirmTrust(files string) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return action.WithHint(errors.New("nothing was trusted: there is no terminal to ask on"), "pass --yes to trust what is shown")
	}
	fmt.Fprintf(os.Stderr, "linde: trust this repository, with its %s? [y/N] ", files)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was trusted")
	}
	return nil
}
