package instruction

import (
	"fmt"
	"strings"

	"linde.example/linde/internal/workspace"
)

// ToolOutput labels text that a tool brought in from source. The frame's id is
// a hash of the text, which therefore cannot close it.
func ToolOutput(source, text string) string {
	id := workspace.DigestOf([]byte(text))[len("sha256:"):][:24]
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return fmt.Sprintf("<linde-tool-output id=%q origin=\"tool output\" source=%q>\n%s</linde-tool-output id=%[1]q>", id, strings.Map(inLabel, source), text)
}
