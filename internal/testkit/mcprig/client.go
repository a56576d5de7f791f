package mcprig

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"linde.example/linde/internal/testkit"
)

// A Client talks to a process over its stdio.
type Client struct {
	t      testing.TB
	input  io.WriteCloser
	output *os.File
	lines  *bufio.Reader
	stderr bytes.Buffer
	wait   func() int
	sent   int
}

// Start starts cmd, which is closed when the test ends.
func Start(t testing.TB, cmd *exec.Cmd) *Client {
	t.Helper()
	output, theirs, err := os.Pipe()
	testkit.Must(t, err)
	defer theirs.Close()
	c := &Client{t: t, output: output, lines: bufio.NewReaderSize(output, 8<<20)}
	c.input, err = cmd.StdinPipe()
	testkit.Must(t, err)
	cmd.Stdout, cmd.Stderr = theirs, &c.stderr
	testkit.Must(t, cmd.Start())
	c.wait = sync.OnceValue(func() int {
		defer output.Close()
		defer time.AfterFunc(testkit.Patience, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // the status says it
		return cmd.ProcessState.ExitCode()
	})
	t.Cleanup(func() { c.Close() })
	return c
}

// Close ends the process's input, and returns how the process ended.
func (c *Client) Close() testkit.Result {
	_ = c.input.Close()
	status := c.wait()
	return testkit.Result{Status: status, Stderr: c.stderr.String()}
}

// Leave is Close by a client that reads no more either, as when it has died.
func (c *Client) Leave() testkit.Result {
	_ = c.output.Close()
	return c.Close()
}

// Send writes one line.
func (c *Client) Send(line string) {
	c.t.Helper()
	_, err := io.WriteString(c.input, line+"\n")
	testkit.Must(c.t, err)
}

// ReadBytes returns the next line, good until the following one is read.
func (c *Client) ReadBytes() []byte {
	testkit.Must(c.t, c.output.SetReadDeadline(time.Now().Add(testkit.Patience)))
	line, err := c.lines.ReadSlice('\n')
	if err != nil {
		c.t.Fatalf("reading a message: %v\n%s", err, c.Close().Stderr)
	}
	return line
}

// Read returns the next line.
func (c *Client) Read() string { return string(c.ReadBytes()) }

// Request sends a request under a new id, and returns the next line.
func (c *Client) Request(method, params string) string {
	c.sent++
	c.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.sent, method, params))
	return c.Read()
}

// Call is Request for a tool, with more members for params.
func (c *Client) Call(tool, arguments string, more ...string) string {
	params := fmt.Sprintf(`{"name":%q,"arguments":%s`, tool, arguments)
	for _, member := range more {
		params += "," + member
	}
	return c.Request("tools/call", params+"}")
}
