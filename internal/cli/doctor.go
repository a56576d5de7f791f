package cli

import (
	"fmt"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/display"
	"linde.example/linde/internal/doctor"
	"linde.example/linde/internal/session"
)

func init() { register(newDoctor) }

func newDoctor() *cobra.Command {
	var options session.Options
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show what this machine supports",
		Long: `Try each thing that linde needs of this machine, and say how to get what is
missing. The exit status is 1 if anything is broken.`,
		Example: "  linde doctor",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			findings := doctor.Examine(options)
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			for _, f := range findings {
				fmt.Fprintf(table, "%s\t%s\t%s\n", f.State, f.Name, display.Text(f.Detail))
				if f.Remedy != "" {
					fmt.Fprintf(table, "\t\thint: %s\n", display.Text(f.Remedy))
				}
			}
			if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.State == doctor.Broken }) {
				return exit(exitFailure, table.Flush())
			}
			return table.Flush()
		},
	}
	layerFlags(cmd, &options)
	return cmd
}
