package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A node is a JSON value and its place in the text.
type node struct {
	kind       jsontext.Kind
	key        string
	from       int // where its key starts, or else the value
	start, end int
	comma      int // the one after it, or 0
	items      []*node
}

// A document is a parsed JSON text.
type document struct {
	text     string
	plain    string // text with spaces in place of all that strict JSON lacks
	root     *node
	trailing map[int]bool // the commas before a closing bracket
	remarks  map[int]bool // where // comments end
}

func parseJSON(text string) (*document, error) {
	if err := checkEncoding(text); err != nil {
		return nil, err
	}
	d := &document{text: text, trailing: map[int]bool{}, remarks: map[int]bool{}}
	d.blank()
	decoder := jsontext.NewDecoder(strings.NewReader(d.plain))
	root, err := d.value(decoder)
	if err == nil {
		if _, end := decoder.ReadToken(); !errors.Is(end, io.EOF) {
			err = errors.New("text follows the closing brace")
		}
	}
	at := int(decoder.InputOffset())
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at, err = int(syntax.ByteOffset), syntax.Err
	}
	if err != nil {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", lineNumber(text, at), err)
	}
	if d.root = root; root.kind != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	return d, nil
}

// blank sets plain, which has the same offsets as text.
func (d *document) blank() {
	text, plain := d.text, []byte(d.text)
	erase := func(from, to int) int {
		copy(plain[from:to], bytes.Repeat([]byte{' '}, to-from))
		return to - 1
	}
	if strings.HasPrefix(text, bom) {
		erase(0, len(bom))
	}
	last, beforeLast := 0, 0 // the latest characters that are neither space nor comment
	for i := 0; i < len(text); i++ {
		switch c := plain[i]; {
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			continue
		case strings.HasPrefix(text[i:], "//"):
			d.remarks[lineEnd(text, i)] = true
			i = erase(i, lineEnd(text, i))
			continue
		case strings.HasPrefix(text[i:], "/*"):
			size := strings.Index(text[i+2:], "*/")
			if size < 0 {
				d.plain = string(plain) // the decoder names the line
				return
			}
			i = erase(i, i+size+len("/**/"))
			continue
		case c == '"':
			for i++; i < len(text)-1 && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case (c == '}' || c == ']') && plain[last] == ',' && !strings.ContainsRune("[{,", rune(plain[beforeLast])):
			d.trailing[last], plain[last] = true, ' '
		}
		last, beforeLast = i, last
	}
	d.plain = string(plain)
}

func (d *document) next(decoder *jsontext.Decoder) int {
	return len(d.plain) - len(strings.TrimLeft(d.plain[decoder.InputOffset():], " \t\r\n,:"))
}

func (d *document) value(decoder *jsontext.Decoder) (*node, error) {
	n := &node{start: d.next(decoder)}
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n.from, n.kind = n.start, token.Kind()
	if n.kind == '{' || n.kind == '[' {
		for kind := decoder.PeekKind(); kind != '}' && kind != ']'; kind = decoder.PeekKind() {
			from, key := d.next(decoder), ""
			if n.kind == '{' {
				if token, err = decoder.ReadToken(); err != nil {
					return nil, err
				}
				key = token.String()
			}
			item, err := d.value(decoder)
			if err != nil {
				return nil, err
			}
			item.from, item.key, item.comma = from, key, d.commaAfter(item.end)
			n.items = append(n.items, item)
		}
		if _, err := decoder.ReadToken(); err != nil {
			return nil, err
		}
	}
	n.end = int(decoder.InputOffset())
	return n, nil
}

func (d *document) commaAfter(at int) int {
	for ; at < len(d.plain) && strings.IndexByte(" \t\r\n,", d.plain[at]) >= 0; at++ {
		if d.plain[at] == ',' || d.trailing[at] {
			return at
		}
	}
	return 0
}

func (d *document) canonical(n *node) string { return canonical(d.plain[n.start:n.end]) }

// find returns the value at path, or nil.
func (d *document) find(path []string) *node {
	n := d.root
next:
	for _, key := range path {
		for _, item := range n.items {
			if n.kind == '{' && item.key == key {
				n = item
				continue next
			}
		}
		return nil
	}
	return n
}

// before returns where the white space before at begins. That at the end of a comment is the comment's.
func (d *document) before(at int) int {
	at = backOverSpace(d.text, at)
	if end := len(d.text) - len(strings.TrimLeft(d.text[at:], " \t")); d.remarks[end] {
		return end
	}
	return at
}

// indent returns the white space that starts the line holding at.
func (d *document) indent(at int) string {
	line := d.text[lineStart(d.text, at):at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// step is one level of the file's indentation.
func (d *document) step() string {
	if len(d.root.items) > 0 {
		if indent := d.indent(d.root.items[0].from); indent != "" {
			return indent
		}
	}
	return "  "
}
