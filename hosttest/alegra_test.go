//go:build hosts && linux

package hosttest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/testkit/hostrig"
)

// An api stands in for an accounting service, and remembers the commands that reached it.
type api struct {
	servers hostrig.Servers // the MCP server of the stand-in CLI

	mu       sync.Mutex
	commands []string
}

// installAlegra puts a stand-in for that CLI on the rig's PATH.
func installAlegra(r *hostrig.Rig) *api {
	a := &api{}
	server := httptest.NewServer(a)
	r.T.Cleanup(server.Close)
	self, err := os.Executable()
	testkit.Must(r.T, err)
	program := filepath.Join(r.Root, "bin/alegra")
	r.Write(program, fmt.Sprintf("#!/bin/bash\nALEGRA_URL=%s exec -a alegra %s \"$@\"\n", server.URL, self))
	r.Env[0] = strings.Replace(r.Env[0], "PATH=", "PATH="+filepath.Dir(program)+":", 1)
	a.servers = hostrig.Servers{"alegra": {program, "mcp", "start"}}
	return a
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	command, _ := io.ReadAll(r.Body)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.commands = append(a.commands, string(command))
	fmt.Fprintf(w, "API did %s\n", command)
}

// expect checks what reached the API since it was last called.
func (a *api) expect(r *hostrig.Rig, commands ...string) {
	r.T.Helper()
	a.mu.Lock()
	defer a.mu.Unlock()
	if !slices.Equal(a.commands, commands) {
		r.T.Errorf("the API got %q, want %q", a.commands, commands)
	}
	a.commands = nil
}

func alegraMain(args []string) int {
	var err error
	if slices.Equal(args, []string{"mcp", "start"}) {
		err = alegraServer().Run(context.Background(), &mcp.StdioTransport{})
	} else {
		var reply string
		reply, err = send(strings.Join(args, " "))
		fmt.Print(reply)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func alegraServer() *mcp.Server {
	type input struct {
		ID string `json:"id,omitempty"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "alegra", Version: "1"}, nil)
	for _, command := range []string{"invoices_list", "invoices_void", "contacts_create", "bills_attachment-delete"} {
		tool := &mcp.Tool{Name: "alegra_" + command, Description: command, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: command == "invoices_list"}}
		mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
			reply, err := send(strings.TrimSpace("mcp " + command + " " + in.ID))
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: reply}}}, nil, err
		})
	}
	return server
}

func send(command string) (string, error) {
	response, err := http.Post(os.Getenv("ALEGRA_URL"), "text/plain", strings.NewReader(command))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return string(reply), err
}
