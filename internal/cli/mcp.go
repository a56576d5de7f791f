package cli

import "github.com/spf13/cobra"

func init() { register(newMCP) }

// mcpCommands holds a constructor for each command under `linde mcp`.
var mcpCommands []func() *cobra.Command

func newMCP() *cobra.Command {
	cmd := group("mcp", "Offer tools over MCP, or guard another MCP server")
	for _, construct := range mcpCommands {
		cmd.AddCommand(construct())
	}
	return cmd
}
