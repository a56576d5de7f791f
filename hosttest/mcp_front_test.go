//go:build hosts && linux

package hosttest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"sync"
)

// A front serves a stdio MCP server over HTTP, which is all that the conformance
// suite speaks. Each handshake gets a process, and stateless requests share one.
type front struct {
	command func() *exec.Cmd

	mu       sync.Mutex
	backends map[string]*backend
}

type backend struct {
	cmd   *exec.Cmd
	input io.WriteCloser

	mu      sync.Mutex
	streams []*stream
}

// A stream is an HTTP response that waits for messages.
type stream struct {
	id, method string
	lines      chan []byte
}

type rpc struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Meta struct {
			Subscription json.RawMessage `json:"io.modelcontextprotocol/subscriptionId"`
		} `json:"_meta"`
	}
	Error *struct{ Code int }
}

func (f *front) backend(session string, fresh bool) (string, *backend, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if fresh {
		session = "session-" + strconv.Itoa(len(f.backends))
	}
	if b := f.backends[session]; b != nil {
		return session, b, nil
	}
	b := &backend{cmd: f.command()}
	b.input, _ = b.cmd.StdinPipe()
	output, _ := b.cmd.StdoutPipe()
	if err := b.cmd.Start(); err != nil {
		return "", nil, err
	}
	f.backends[session] = b
	go b.route(bufio.NewReader(output))
	return session, b, nil
}

func (f *front) close() {
	for _, b := range f.backends {
		_ = b.input.Close()
	}
	for _, b := range f.backends {
		_ = b.cmd.Wait()
	}
}

// route gives an answer to its request, and any other message to the latest request.
func (b *backend) route(output *bufio.Reader) {
	for {
		line, err := output.ReadBytes('\n')
		if err != nil {
			return
		}
		var m rpc
		_ = json.Unmarshal(line, &m)
		b.mu.Lock()
		for _, s := range slices.Backward(b.streams) {
			subscription := string(m.Params.Meta.Subscription)
			if m.Method == "" && s.id == string(m.ID) || m.Method != "" && (s.id == subscription || subscription == "" && s.method != "subscriptions/listen") {
				s.lines <- line
				break
			}
		}
		b.mu.Unlock()
	}
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var m rpc
	if r.Method != http.MethodPost || json.Unmarshal(body, &m) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	session, b, err := f.backend(r.Header.Get("Mcp-Session-Id"), m.Method == "initialize")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	if session != "" {
		w.Header().Set("Mcp-Session-Id", session)
	}
	line := append(bytes.ReplaceAll(body, []byte("\n"), nil), '\n')
	if m.ID == nil || m.Method == "" {
		_, _ = b.input.Write(line)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	s := &stream{id: string(m.ID), method: m.Method, lines: make(chan []byte, 1024)}
	b.mu.Lock()
	b.streams = append(b.streams, s)
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.streams = slices.DeleteFunc(b.streams, func(other *stream) bool { return other == s })
	}()
	_, _ = b.input.Write(line)
	if !s.copyTo(w, r) {
		fmt.Fprintf(b.input, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`+"\n", s.id)
	}
}

func (s *stream) copyTo(w http.ResponseWriter, r *http.Request) (answered bool) {
	for first := true; !answered; first = false {
		select {
		case <-r.Context().Done():
			return false
		case line := <-s.lines:
			var m rpc
			_ = json.Unmarshal(line, &m)
			if answered = m.Method == ""; answered && first {
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(statusFor(m, r))
				_, _ = w.Write(line)
				break
			}
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: %s\n", line)
			_ = http.NewResponseController(w).Flush()
		}
	}
	return true
}

func statusFor(m rpc, r *http.Request) int {
	const noSuchMethod = -32601
	switch {
	case m.Error == nil || r.Header.Get("Mcp-Session-Id") != "":
		return http.StatusOK
	case m.Error.Code == noSuchMethod:
		return http.StatusNotFound
	}
	return http.StatusBadRequest
}
