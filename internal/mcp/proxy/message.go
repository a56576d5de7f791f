package proxy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"linde.example/linde/internal/display"
)

// maxMessage is twice what the Go SDK takes on one line.
const maxMessage = 32 << 20

var errOversized = fmt.Errorf("it is larger than %d MiB", maxMessage>>20)

// JSON-RPC's error codes.
const (
	codeParse    = -32700
	codeRequest  = -32600
	codeParams   = -32602
	codeInternal = -32603
)

// The methods that the relay does more with than pass on.
const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodList        = "tools/list"
	methodListChanged = "notifications/tools/list_changed"
	methodCall        = "tools/call"
	methodUpdate      = "tasks/update"
	methodElicit      = "elicitation/create"
	methodListen      = "subscriptions/listen"
)

// Where a request of the stateless era says what a handshake used to.
const (
	metaVersion      = "io.modelcontextprotocol/protocolVersion"
	metaClient       = "io.modelcontextprotocol/clientInfo"
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
)

// A message is one JSON-RPC message. It may share memory with the line that was read.
type message struct {
	value
	line               []byte // raw and a line end, if it was read so
	method             string
	id, params, result value
}

// decode reads an envelope, and the keys of its params or result.
func decode(line []byte) (m message, err error) {
	// Some readers end a line at a carriage return, and would find other messages than we do.
	for rest := line; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			break
		}
		rest[i], rest = ' ', rest[i:]
	}
	if bytes.HasPrefix(trim(line), []byte("[")) {
		return m, errors.New("batches are not supported")
	}
	if m.value, err = parse(line, 2); err != nil {
		return salvage(line), err
	}
	if bytes.HasSuffix(line, []byte("\n")) {
		m.line = line
	}
	m.id, m.method, m.params, m.result = m.get("id"), m.get("method").text(), m.get("params"), m.get("result")
	answers := m.result.raw != nil || m.get("error").raw != nil
	if answers == (m.get("method").raw != nil) || !answers && m.method == "" {
		return m, errors.New("it is neither a request nor a response")
	}
	if m.id.kind() != 0 && keyOf(m.id) == "" {
		return m, errors.New("its id is neither a string nor a number")
	}
	return m, cmp.Or(
		m.spells("jsonrpc", "id", "method", "params", "result", "error"),
		spelled(m.method, methodCall, methodList, methodUpdate, methodElicit),
	)
}

func (m message) isRequest() bool { return m.method != "" && m.id.kind() != 0 }

// modern reports whether m is of the stateless era.
func (m message) modern() bool { return m.params.get("_meta", metaVersion).text() != "" }

// changed returns m with those members set.
func (m message) changed(members ...value) message { return compose(m.with(members...)) }

// kept returns a copy that outlives the line.
func (m message) kept() message { return compose(value{raw: bytes.Clone(m.raw)}) }

func compose(v value) message {
	m, _ := decode(append(v.raw, '\n')) // its parts were decoded before, or are ours
	return m
}

func envelope(members ...value) message {
	return compose(object(append([]value{quoted("2.0").as("jsonrpc")}, members...)...))
}

func newRequest(id value, method string, params value) message {
	return envelope(id.as("id"), quoted(method).as("method"), params.as("params"))
}

func newResult(id, result value) message { return envelope(id.as("id"), result.as("result")) }

func newError(id value, code int, err error) message {
	if keyOf(id) == "" {
		id = literal("null")
	}
	return envelope(id.as("id"), object(literal(strconv.Itoa(code)).as("code"), quoted(explain(err)).as("message")).as("error"))
}

// explain gives an error and its hint as linde prints them.
func explain(err error) string {
	var text strings.Builder
	display.Error(&text, err)
	return strings.TrimSpace(text.String())
}

// keyOf is the same for all spellings of an id, and "" for what is no id.
func keyOf(id value) string {
	if id.kind() == '"' {
		return `"` + id.text()
	}
	if whole, err := strconv.ParseInt(string(id.raw), 10, 64); err == nil {
		return strconv.FormatInt(whole, 10)
	}
	number, err := strconv.ParseFloat(string(id.raw), 64)
	if err != nil {
		return ""
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// A lineReader reads lines into one buffer, which it keeps.
type lineReader struct {
	from       io.Reader
	buffer     []byte
	start, end int
}

// next returns a line and its end, good until the following call. Of one that
// is too long it returns only the beginning and the end, with errOversized.
func (r *lineReader) next() ([]byte, error) {
	const firstBuffer, keptOfOversized = 64 << 10, 1 << 10
	var beginning []byte
	for searched := r.start; ; {
		if i := bytes.IndexByte(r.buffer[searched:r.end], '\n'); i >= 0 {
			line := r.buffer[r.start : searched+i+1]
			if r.start += len(line); beginning != nil {
				return append(beginning, line[max(0, len(line)-keptOfOversized):]...), errOversized
			}
			return line, nil
		}
		if r.start > 0 {
			r.start, r.end = 0, copy(r.buffer, r.buffer[r.start:r.end])
		}
		switch {
		case r.end >= maxMessage:
			if beginning == nil {
				beginning = bytes.Clone(r.buffer[:keptOfOversized])
			}
			r.end = copy(r.buffer, r.buffer[r.end-keptOfOversized:r.end])
		case r.end == len(r.buffer):
			r.buffer = append(r.buffer, make([]byte, min(max(firstBuffer, 3*r.end), maxMessage-r.end))...)
		}
		searched = r.end
		n, err := r.from.Read(r.buffer[r.end:])
		if r.end += n; n > 0 || err == nil {
			continue
		}
		if r.start = r.end; r.end == 0 || beginning != nil {
			return nil, err
		}
		return r.buffer[:r.end], nil
	}
}

// salvage finds the id and method of a message that is refused, so that whoever waits for it can be told.
func salvage(text []byte) message {
	head, _ := parse(text, 1)
	head.raw = []byte("{")
	m := message{id: head.get("id"), method: head.get("method").text()}
	// The TypeScript SDK writes the id last.
	if i := bytes.LastIndex(text, []byte(`"id"`)); i >= 0 && m.id.raw == nil {
		if tail, err := parse(append([]byte("{"), text[i:]...), 1); err == nil {
			m.id = tail.get("id")
		}
	}
	return m
}

func write(w io.Writer, m message) error {
	line := m.line
	if line == nil {
		line = append(bytes.Clone(m.raw), '\n')
	}
	_, err := w.Write(line)
	return err
}
