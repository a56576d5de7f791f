// Package hostrig drives the real agent hosts with a scripted model. A host gets
// an empty environment, a throwaway HOME, /etc and /tmp, a dummy key, and a
// network that leads nowhere. Start at Each.
package hostrig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Args are the arguments of a tool call.
type Args map[string]any

// LastShell, as an argument's value, becomes the id of the shell that Codex started last.
const LastShell = "$LAST_SHELL"

// A Step is one tool call that the model makes.
type Step struct {
	Tool      string
	Namespace string // Codex: the MCP server
	Args      Args
	Raw       string // Codex: the input of a free-form tool, in place of Args
}

// A Request is what a host sent to the model.
type Request struct {
	Path   string
	Header http.Header
	Body   string
}

// A Model answers in the wire formats of Anthropic Messages, OpenAI Responses,
// OpenAI Chat and Gemini. Each request that offers tools gets the next step,
// and any other gets the text "done".
type Model struct {
	mu       sync.Mutex
	steps    []Step
	first    int // how many calls earlier scripts made
	sent     int
	requests []Request
	results  map[string]string // by call id
}

// Script sets the calls to make next, and forgets what was received.
func (m *Model) Script(steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.first += m.sent
	m.steps, m.sent, m.requests, m.results = steps, 0, nil, nil
}

// Requests returns what was received since Script.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Saw reports whether text was in the body of any request.
func (m *Model) Saw(text string) bool {
	return slices.ContainsFunc(m.Requests(), func(r Request) bool { return strings.Contains(r.Body, text) })
}

// Results returns what the host reported of each step; "" if nothing.
func (m *Model) Results() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	results := make([]string, len(m.steps))
	for i := range results {
		for id, text := range m.results {
			if strings.HasSuffix(id, m.callID(i)) { // Gemini adds a prefix
				results[i] = text
			}
		}
	}
	return results
}

func (m *Model) callID(step int) string { return fmt.Sprintf("call_%d", m.first+step+1) }

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	raw, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, Request{Path: r.URL.Path, Header: r.Header, Body: string(raw)})
	stream := formatOf(r.URL.Path)
	switch {
	case r.Header.Get("Upgrade") != "":
		http.Error(w, "{}", http.StatusUpgradeRequired)
		return
	case strings.HasSuffix(r.URL.Path, ":generateContent"):
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, geminiEvents(nil, "")[0].data)
		return
	case stream == nil || r.Method != http.MethodPost:
		http.Error(w, "{}", http.StatusNotFound)
		return
	}
	var body map[string]any
	_ = json.Unmarshal(raw, &body)
	inner, forSubscribers := body["request"].(map[string]any) // Gemini's API for them wraps both ways
	if forSubscribers {
		body = inner
	}
	m.collect(body)
	tools, _ := body["tools"].([]any)
	step, id := (*Step)(nil), fmt.Sprintf("end_%d_%d", m.first, len(m.requests))
	if (len(tools) > 0 || bytes.Contains(raw, []byte(`"additional_tools"`))) && m.sent < len(m.steps) {
		step, id = m.fill(m.steps[m.sent], raw), m.callID(m.sent)
		m.sent++
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range stream(step, id) {
		if forSubscribers {
			e.data = `{"response":` + e.data + "}"
		}
		if e.name != "" {
			fmt.Fprintf(w, "event: %s\n", e.name)
		}
		fmt.Fprintf(w, "data: %s\n\n", e.data)
	}
}

func (m *Model) fill(step Step, request []byte) *Step {
	args := Args{}
	for name, value := range step.Args {
		if args[name] = value; value == LastShell {
			for _, found := range regexp.MustCompile(`session ID (\d+)`).FindAllSubmatch(request, -1) {
				args[name], _ = strconv.Atoi(string(found[1]))
			}
		}
	}
	step.Args = args
	return &step
}

// collect finds the results of tool calls in a request of any format.
func (m *Model) collect(node any) {
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			m.collect(child)
		}
	case map[string]any:
		kind, _ := node["type"].(string)
		switch response, isGemini := node["functionResponse"].(map[string]any); {
		case kind == "tool_result":
			m.keep(node["tool_use_id"], node["content"])
		case strings.HasSuffix(kind, "_call_output"):
			m.keep(node["call_id"], node["output"])
		case node["role"] == "tool":
			m.keep(node["tool_call_id"], node["content"])
		case isGemini:
			m.keep(response["id"], response["response"])
		default:
			for _, child := range node {
				m.collect(child)
			}
		}
	}
}

func (m *Model) keep(id, result any) {
	text, ok := result.(string)
	if !ok {
		text = encode(result)
	}
	if m.results == nil {
		m.results = map[string]string{}
	}
	m.results[fmt.Sprint(id)] = text
}
