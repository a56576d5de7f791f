package cli

import (
	"github.com/spf13/cobra"

	"linde.example/linde/internal/session"
)

// layerFlags adds the flags that choose the policy's layers.
func layerFlags(cmd *cobra.Command, options *session.Options) {
	flags := cmd.Flags()
	flags.StringVar(&options.Policy, "policy", "", "add the policy in `FILE` as the session's layer")
	flags.BoolVar(&options.NoRepoPolicy, "no-repo-policy", false, "go on without the repository's .linde.toml; the receipt records it")
}

// policyFlags adds layerFlags, and the flags that approve something in advance.
func policyFlags(cmd *cobra.Command, options *session.Options) {
	layerFlags(cmd, options)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.AllowHosts, "allow-host", nil, "allow `HOST`, HOST:PORT or *.DOMAIN; without a port, 80 and 443")
	flags.StringArrayVar(&options.Read, "read", nil, "let the task read `PATH`")
	flags.StringArrayVar(&options.Write, "write", nil, "let the task read and change `PATH`")
	flags.StringSliceVar(&options.Env, "env", nil, "pass the environment variable `NAME`")
	flags.StringVar(&options.Sandbox, "sandbox", "", "use `BACKEND`: namespaces, or landlock where those cannot be had")
	flags.DurationVar(&options.Timeout, "timeout", 0, "end the task after `DURATION`, such as 30m")
}

// loadSession gives every fault in the policy or the workspace one exit status.
func loadSession(options session.Options) (*session.Session, error) {
	s, err := session.Load(options)
	if err != nil {
		return nil, exit(exitCannotStart, err)
	}
	return s, nil
}
