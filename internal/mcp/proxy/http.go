package proxy

import (
	"bytes"
	"encoding/base64"
	"io"
	"mime"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	eventStream   = "text/event-stream"
	// maxHeaderDepth is how deep in a tool's arguments a header's value is looked for.
	maxHeaderDepth = 16
)

// mirrored returns the headers in which a stateless request repeats its body.
func mirrored(m message, tools *toolbox) http.Header {
	header := http.Header{}
	if !m.modern() {
		return header
	}
	header.Set(versionHeader, m.params.get("_meta", metaVersion).text())
	header.Set("Mcp-Method", m.method)
	var name value
	switch {
	case m.method == methodCall:
		name = m.params.get("name")
		t, _ := tools.lookUp(name.text())
		mirrorArguments(header, t.offered.get("inputSchema"), m.params.get("arguments"), maxHeaderDepth)
	case m.method == "prompts/get":
		name = m.params.get("name")
	case m.method == "resources/read":
		name = m.params.get("uri")
	case strings.HasPrefix(m.method, "tasks/"):
		name = m.params.get("taskId")
	}
	if name.kind() != 0 {
		header.Set("Mcp-Name", headerValue(name))
	}
	return header
}

func mirrorArguments(header http.Header, schema, arguments value, depth int) {
	arguments.members = arguments.parts()
	for _, property := range schema.get("properties").parts() {
		switch given, name := arguments.get(property.name), property.get("x-mcp-header").text(); {
		case given.kind() == '{' && depth > 0:
			mirrorArguments(header, property, given, depth-1)
		case given.kind() != 0 && httpguts.ValidHeaderFieldName(name):
			header.Set("Mcp-Param-"+name, headerValue(given))
		}
	}
}

// headerValue wraps in base64 whatever would not survive in a header as it is.
func headerValue(v value) string {
	const opening, closing = "=?base64?", "?="
	if v.kind() != '"' {
		return string(v.raw)
	}
	text := v.text()
	unsafe := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if unsafe || strings.TrimSpace(text) != text || strings.HasPrefix(text, opening) && strings.HasSuffix(text, closing) {
		return opening + base64.StdEncoding.EncodeToString([]byte(text)) + closing
	}
	return text
}

func mediaOf(response *http.Response) string {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return media
}

// readBody gives each message of a response to visit, on one line, for as long as that wants more.
func readBody(response *http.Response, visit func([]byte) (more bool)) error {
	switch mediaOf(response) {
	case eventStream:
		return readEvents(response.Body, visit)
	case "application/json":
		text, err := io.ReadAll(io.LimitReader(response.Body, maxMessage+1))
		if len(text) > maxMessage {
			return errOversized
		}
		if err == nil && len(trim(text)) > 0 {
			visit(bytes.ReplaceAll(text, []byte("\n"), []byte(" ")))
		}
		return err
	}
	return nil
}

func readEvents(body io.Reader, visit func([]byte) (more bool)) error {
	var data []byte
	for lines := (lineReader{from: body}); ; {
		line, err := lines.next()
		if err == io.EOF { //nolint:errorlint // a wrapped one is a stream that broke
			return nil
		} else if err != nil {
			return err
		}
		line = bytes.TrimRight(bytes.TrimPrefix(line, []byte("\ufeff")), "\r\n")
		if more, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			if data = append(append(data, more...), ' '); len(data) > maxMessage {
				return errOversized
			}
		} else if len(line) == 0 {
			if len(trim(data)) > 0 && !visit(data) {
				return nil
			}
			data = data[:0]
		}
	}
}
