package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/apparmor"
	"linde.example/linde/internal/display"
)

func init() { register(newAppArmor) }

func newAppArmor() *cobra.Command {
	var write, remove bool
	cmd := &cobra.Command{
		Use:   "apparmor",
		Short: "Print or install the profile that Ubuntu 24.04 needs",
		Long: `Ubuntu 24.04 and later let a program use user namespaces only if an AppArmor
profile says so. This profile says so for this linde binary, by its path, and for
the commands that it runs. The restriction stays on for the rest of the machine.`,
		Example: `  linde apparmor
  sudo linde apparmor --write`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			profile, err := apparmor.For(self)
			switch {
			case err != nil:
			case write:
				err = installProfile(profile)
			case remove:
				err = removeProfile(profile)
			default:
				_, err = fmt.Fprint(cmd.OutOrStdout(), profile.Text)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&write, "write", false, "install the profile in /etc/apparmor.d, and load it")
	cmd.Flags().BoolVar(&remove, "remove", false, "delete the profile, and unload it")
	cmd.MarkFlagsMutuallyExclusive("write", "remove")
	return cmd
}

func installProfile(profile apparmor.Profile) error {
	switch loaded, err := profile.Install(); {
	case err != nil:
		return err
	case loaded:
		display.Say(os.Stderr, "wrote and loaded %s", profile.Path())
	default:
		display.Say(os.Stderr, "wrote %s; it applies once AppArmor is running", profile.Path())
	}
	return nil
}

func removeProfile(profile apparmor.Profile) error {
	switch found, err := profile.Remove(); {
	case err != nil:
		return err
	case found:
		display.Say(os.Stderr, "removed %s", profile.Path())
	default:
		display.Say(os.Stderr, "no profile is installed for this binary")
	}
	return nil
}
