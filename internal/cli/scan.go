package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/scan"
	"linde.example/linde/internal/session"
)

func init() { register(newScan) }

func newScan() *cobra.Command {
	var options session.Options
	var asJSON, asSARIF bool
	var failOn scan.Level
	cmd := &cobra.Command{
		Use:   "scan [FOLDER]",
		Short: "Report what a repository tries to do, running nothing",
		Long: `Report a repository's origin and trust state, its instructions, the config that an
agent, an editor, git or a package install would run, links that lead out, hidden
Unicode, and what its .linde.toml asks for.

Exits 1 if a finding is at least as grave as --fail-on, and 125 if it cannot scan.`,
		Example: `  linde scan
  linde scan --json ~/Downloads/project | jq .trust
  linde scan --sarif --fail-on error >linde.sarif`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, report, err := scanFolder(options, args)
			if err != nil {
				return err
			}
			defer s.Close()
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			switch {
			case asJSON:
				err = encoder.Encode(report)
			case asSARIF:
				err = encoder.Encode(report.SARIF(buildVersion()))
			default:
				err = report.Print(cmd.OutOrStdout())
			}
			if err == nil && report.Reaches(failOn) {
				return exit(exitFailure, nil)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Policy, "policy", "", "add the policy in `FILE` as the session's layer")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object")
	flags.BoolVar(&asSARIF, "sarif", false, "print SARIF 2.1.0")
	flags.TextVar(&failOn, "fail-on", scan.Warning, "exit 1 for a finding of this `LEVEL` or graver: note, warning, error or never")
	cmd.MarkFlagsMutuallyExclusive("json", "sarif")
	return cmd
}

// loadFolder loads the folder that args may name, whatever its .linde.toml holds.
func loadFolder(options *session.Options, args []string) (*session.Session, error) {
	if len(args) > 0 {
		options.Dir = args[0]
	}
	without := *options
	without.NoRepoPolicy = true
	return loadSession(without)
}

func scanFolder(options session.Options, args []string) (*session.Session, *scan.Report, error) {
	s, err := loadFolder(&options, args)
	if err != nil {
		return nil, nil, err
	}
	report, err := scan.Run(s, options)
	if err != nil {
		s.Close()
		return nil, nil, exit(exitCannotStart, err)
	}
	return s, report, nil
}
