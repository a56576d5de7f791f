package bench

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/testkit/mcprig"
)

const (
	listedTools = 1000
	toolSchema  = `{"type":"object","properties":{"id":{"type":"string","description":"Which record to read."},"limit":{"type":"integer"}},"required":["id"]}`
)

// The test binary is also both servers, and the relay that only copies bytes.
func init() {
	if len(os.Args) < 3 || os.Args[1] != "mcp-bench" {
		return
	}
	switch os.Args[2] {
	case "canned":
		serveCanned()
	case "sdk":
		serveWithSDK()
	case "relay":
		server := exec.Command(os.Args[3], os.Args[4:]...)
		server.Stdin, server.Stdout = struct{ io.Reader }{os.Stdin}, struct{ io.Writer }{os.Stdout}
		_ = server.Run()
	}
	os.Exit(0)
}

// benchResults has a 5 MB text with quotes and line ends, as source code has.
func benchResults() map[string]string {
	const line = "\tif err := save(record, \"notes\"); err != nil { return wrap(err) } // and some words\n"
	return map[string]string{"get_small": "done", "get_large": strings.Repeat(line, 5_000_000/len(line))}
}

func benchTools() (tools []*mcp.Tool) {
	for i := range listedTools {
		tools = append(tools, &mcp.Tool{
			Name: fmt.Sprint("get_record_", i), Description: strings.Repeat("Reads one record. ", 10),
			InputSchema: json.RawMessage(toolSchema), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
		})
	}
	tools[0].Name, tools[1].Name = "get_small", "get_large"
	return tools
}

func serveWithSDK() {
	server, results := mcp.NewServer(&mcp.Implementation{Name: "bench", Version: "1"}, nil), benchResults()
	for _, tool := range benchTools() {
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: results[tool.Name]}}}, nil
		})
	}
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

// serveCanned does no work of its own, so that all the time is the relay's.
func serveCanned() {
	replies := map[string][]byte{}
	can := func(word string, result any) {
		text, _ := json.Marshal(result)
		replies[word] = fmt.Appendf(nil, `{"jsonrpc":"2.0","result":%s,"id":`, text)
	}
	can("initialize", struct{}{})
	can("tools/list", mcp.ListToolsResult{Tools: benchTools()})
	for name, text := range benchResults() {
		can(name, mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}})
	}
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		_, rest, _ := bytes.Cut(in.Bytes(), []byte(`"id":`))
		id, _, _ := bytes.Cut(rest, []byte(","))
		for word, reply := range replies {
			if bytes.Contains(rest, []byte(word)) {
				line := append(append(reply, id...), "}\n"...)
				replies[word] = line[:len(reply)]
				_, _ = os.Stdout.Write(line)
			}
		}
	}
}

// BenchmarkMCPProxy times one request through a relay that only copies bytes,
// and through linde. The client only finds the end of the line.
func BenchmarkMCPProxy(b *testing.B) {
	self, err := os.Executable()
	testkit.Must(b, err)
	for _, kind := range []string{"sdk", "canned"} {
		b.Run(kind, func(b *testing.B) {
			m, server := testkit.NewMachine(b), []string{self, "mcp-bench", kind}
			clients := [2]*mcprig.Client{
				mcprig.Start(b, m.Command(self, append([]string{"mcp-bench", "relay"}, server...)...)),
				mcprig.Start(b, m.Command("linde", append([]string{"mcp", "proxy", "--name", "bench", "--"}, server...)...)),
			}
			var first time.Duration
			for _, c := range clients {
				c.Request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
				start := time.Now()
				testkit.Contains(b, c.Request("tools/list", `{}`), "get_record_999")
				first = time.Since(start)
			}
			b.Run("small", func(b *testing.B) {
				compareRelays(b, clients, `"tools/call","params":{"name":"get_small","arguments":{"id":"7"}}`)
			})
			b.Run("5MB", func(b *testing.B) {
				compareRelays(b, clients, `"tools/call","params":{"name":"get_large","arguments":{"id":"7"}}`)
			})
			b.Run("list", func(b *testing.B) {
				compareRelays(b, clients, `"tools/list"`)
				b.ReportMetric(first.Seconds()*1000, "pinning-ms")
			})
		})
	}
}

func compareRelays(b *testing.B, clients [2]*mcprig.Client, method string) {
	var times [2][]time.Duration
	for n := 0; b.Loop(); n++ {
		request := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%s}`, n, method)
		for i, c := range clients {
			start := time.Now()
			c.Send(request)
			reply := c.ReadBytes()
			times[i] = append(times[i], time.Since(start))
			if n == 0 && bytes.Contains(reply, []byte("linde:")) {
				b.Fatalf("%s", reply)
			}
		}
	}
	var medians [2]float64
	for i, name := range []string{"relay-ms", "linde-ms"} {
		slices.Sort(times[i])
		medians[i] = times[i][len(times[i])/2].Seconds() * 1000
		b.ReportMetric(medians[i], name)
	}
	b.ReportMetric(medians[1]/medians[0], "ratio")
	b.ReportMetric(0, "ns/op")
}
