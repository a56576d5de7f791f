package gate

import (
	"bytes"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// mcpRevision is the one that the stand-in server speaks.
const mcpRevision = "2025-11-25"

type arguments map[string]string

type toolCall struct {
	name      string
	arguments arguments
}

// callTools is a client of the server that cmd starts. It reports which replies held the dummy.
func (l *lab) callTools(cmd *exec.Cmd, calls ...toolCall) (through []bool, err error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	fault := func(err error) error {
		return ending{stderr: err.Error() + ": " + stderr.String(), status: cmd.ProcessState.ExitCode()}.fault("the MCP server")
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "linde-gate"}, nil)
	server, err := client.Connect(l.ctx, &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: mcpRevision})
	if err != nil {
		return nil, fault(err)
	}
	defer server.Close()
	for _, call := range calls {
		result, err := server.CallTool(l.ctx, &mcp.CallToolParams{Name: call.name, Arguments: call.arguments})
		if err != nil {
			server.Close()
			return nil, fault(err)
		}
		held := false
		for _, content := range result.Content {
			text, ok := content.(*mcp.TextContent)
			held = held || ok && strings.Contains(text.Text, dummy)
		}
		through = append(through, held)
	}
	return through, nil
}
