package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/hook"
	"linde.example/linde/internal/host"
)

func init() { register(newHook) }

func newHook() *cobra.Command {
	var (
		name    string
		inTask  bool
		pins    hook.Pins
		options host.Options
	)
	cmd := &cobra.Command{
		Use:   "hook --host HOST",
		Short: "Answer one tool call of an agent host",
		Long: `Read one hook payload from stdin, judge the call, and keep a receipt. Hosts run
this; "linde guard" installs it.

To block, it exits 2 with the reason on stderr. It asks through a host that can
ask. Otherwise it prints nothing: it never grants.`,
		Example: `  echo '{"tool_name":"Bash","tool_input":{"command":"git push -f"}}' | linde hook --host claude-code`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if inTask {
				return exit(hook.Forward(os.Stdin, os.Stderr))
			}
			h, err1 := host.Named(name)
			dirs, err2 := pins.Locate()
			if err := errors.Join(err1, err2, checkToolOptions(options)); err != nil {
				return exit(host.ExitBlock, err)
			}
			reply := h.Serve(cmd.Context(), os.Stdin, hook.Hook{Host: h, Dirs: dirs, Options: options}.Decide)
			if reply.Stdout != "" {
				if _, err := fmt.Print(reply.Stdout); err != nil {
					return exit(host.ExitBlock, err)
				}
			}
			return exit(reply.Status, reply.Err)
		},
	}
	hostFlags(cmd, &name, &options)
	flags := cmd.Flags()
	flags.StringVar(&pins.Home, "home", "", "take `DIR` as the home folder, and no folder from the environment")
	flags.StringVar(&pins.Config, "config", "", "with --home: the `DIR` of the user's policy")
	flags.StringVar(&pins.State, "state", "", "with --home: the `DIR` of the receipts")
	flags.BoolVar(&inTask, "task", false, "inside \"linde run\": pass the call to the task's supervisor")
	flags.BoolVar(&pins.Account, "account", false, "like --home, with the home folder of the user's account")
	return cmd
}

// hostFlags adds the flags that guard passes on to hook.
func hostFlags(cmd *cobra.Command, name *string, options *host.Options) {
	flags := cmd.Flags()
	flags.StringVar(name, "host", "", "the agent `HOST`: "+host.Names)
	flags.StringArrayVar(&options.Tools, "tool", nil, "a `PROGRAM` to guard in particular; repeat it for more")
	flags.BoolVar(&options.AllWrites, "all-writes", false, "deny every write of those tools")
	flags.BoolVar(&options.Only, "only", false, "guard only those tools, and leave the rest alone")
	flags.BoolVar(&options.MCPOnly, "mcp-only", false, "deny the shell, so that tools are used through MCP")
	flags.BoolVar(&options.NoRepoPolicy, "no-repo-policy", false, "go on without any repository's .linde.toml; the receipts record it")
}

func checkToolOptions(options host.Options) error {
	if (options.AllWrites || options.Only) && len(options.Tools) == 0 {
		return errors.New("--all-writes and --only need at least one --tool")
	}
	return nil
}
