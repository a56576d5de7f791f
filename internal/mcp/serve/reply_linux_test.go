package serve

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Gemini CLI takes JSON text for the structured result, and fails the call unless it is an object.
func TestReplyIsNeverBareJSON(t *testing.T) {
	for _, content := range []string{"", "[1]\n", "7", `"text"`} {
		if text := (reply{source: "file", content: content}).result().Content[0].(*mcp.TextContent).Text; json.Valid([]byte(text)) {
			t.Errorf("%q is given as %q", content, text)
		}
	}
}
