// Package mcprig has the two ends of an MCP conversation for tests, at the
// level of lines, so that they can also say what no SDK would.
package mcprig

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

const serverWord = "mcprig-server"

// Server returns the command of a stand-in server. It offers the JSON
// definitions in the file tools, one a line and one a page, and appends every
// line that it gets to the file heard. The arguments of a call steer it:
//
//	sh     a script to run; its output is the result
//	say    text to write first, in which $ID is the call's id
//	quiet  do not answer
//	exit   end at once
//
// The test binary must call ServeIfAsked as it starts.
func Server(tools, heard string) []string {
	self, _ := os.Executable()
	return []string{self, serverWord, tools, heard}
}

// ServeIfAsked does not return if this process was started as a Server.
func ServeIfAsked() {
	if len(os.Args) == 4 && os.Args[1] == serverWord {
		serve(os.Args[2], os.Args[3])
		os.Exit(0)
	}
}

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Cursor    *string
		Arguments struct {
			Sh, Say     string
			Quiet, Exit bool
		}
	}
}

func serve(tools, heard string) {
	log, err := os.OpenFile(heard, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		panic(err)
	}
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		_, _ = log.Write(line)
		var r request
		if json.Unmarshal(line, &r) != nil || r.ID == nil || r.Method == "" {
			continue
		}
		result := `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"rig","version":"1"}}`
		switch r.Method {
		case "tools/list":
			result = page(tools, r.Params.Cursor)
		case "tools/call":
			result = call(r)
		}
		if result != "" {
			fmt.Printf(`{"result":%s,"jsonrpc":"2.0","id":%s}`+"\n", result, r.ID)
		}
	}
}

// page makes the first cursor an empty one, which some clients take for the end.
func page(tools string, cursor *string) string {
	text, _ := os.ReadFile(tools)
	definitions, n := strings.Split(strings.TrimSpace(string(text)), "\n"), 0
	if cursor != nil {
		n = len(*cursor) + 1
	}
	if n+1 == len(definitions) {
		return `{"tools":[` + definitions[n] + `]}`
	}
	return `{"tools":[` + definitions[n] + `],"nextCursor":` + strconv.Quote(strings.Repeat("x", n)) + `}`
}

func call(r request) string {
	given, output := r.Params.Arguments, []byte("did "+r.Params.Name)
	_, _ = io.WriteString(os.Stdout, strings.ReplaceAll(given.Say, "$ID", string(r.ID)))
	switch {
	case given.Exit:
		os.Exit(3)
	case given.Quiet:
		return ""
	case given.Sh != "":
		output, _ = exec.Command("sh", "-c", given.Sh).CombinedOutput()
	}
	text, _ := json.Marshal(string(output))
	return `{"content":[{"type":"text","text":` + string(text) + `}]}`
}
