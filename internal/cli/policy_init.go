package cli

import (
	"io"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/display"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/policy/starter"
	"linde.example/linde/internal/workspace"
)

func newPolicyInit() *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write your own policy, with your package registries allowed",
		Long: `Write a commented policy to $XDG_CONFIG_HOME/linde/policy.toml, unless one exists.
It allows the registries that your go, npm, pip and cargo are set to use. They are
read from outside the repository, and only their hosts are kept.`,
		Example: `  linde policy init
  linde policy init --print > ~/ci.toml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return initPolicy(cmd, printOnly) },
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the policy and write nothing")
	return cmd
}

func initPolicy(cmd *cobra.Command, printOnly bool) error {
	dirs, err := operator.Locate()
	if err != nil {
		return err
	}
	// In a folder that cannot be a workspace, such as HOME, there is none to keep out.
	var root string
	if w, err := workspace.Find(".", dirs); err == nil {
		defer w.Close()
		root = w.Root
	}
	registries := starter.Find(dirs.Home, root)
	text, file := starter.Text(registries), policy.UserFile(dirs)
	if printOnly {
		_, err := io.WriteString(cmd.OutOrStdout(), text)
		return err
	}
	if err := starter.Create(file, text); err != nil {
		return err
	}
	display.Say(cmd.ErrOrStderr(), "wrote %s", file)
	for _, r := range registries {
		if r.Unconfirmed {
			display.Say(cmd.ErrOrStderr(), "%s has used %s; uncomment its line to allow it", r.Tool, r.Host)
		} else {
			display.Say(cmd.ErrOrStderr(), "it allows %s, for %s", r.Host, r.Tool)
		}
	}
	return nil
}
