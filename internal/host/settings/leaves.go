package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Leaf is one plain value in a file. An element of a list has the list's path.
type Leaf struct {
	Path  []string // valid only during the visit
	Value string
	Line  int // 0 if not known
}

// Leaves visits every plain value, in the file's order.
func (JSON) Leaves(text string, visit func(Leaf)) error {
	d, err := parseJSON(text)
	if err != nil {
		return err
	}
	line, counted := 1, 0
	var descend func(n *node, path []string)
	descend = func(n *node, path []string) {
		for _, item := range n.items {
			if n.kind == '{' {
				descend(item, append(path, item.key))
			} else {
				descend(item, path)
			}
		}
		if n.kind != '{' && n.kind != '[' {
			line, counted = line+strings.Count(text[counted:n.start], "\n"), n.start
			value := []byte(d.plain[n.start:n.end])
			if n.kind == '"' {
				value, _ = jsontext.AppendUnquote(nil, value) // the decoder has accepted it
			}
			visit(Leaf{Path: path, Value: string(value), Line: line})
		}
	}
	descend(d.root, make([]string, 0, 64))
	return nil
}

// Leaves visits every plain value, in the order of their keys.
func (TOML) Leaves(text string, visit func(Leaf)) error {
	root, err := decodeTOML(text)
	if err != nil {
		return err
	}
	var descend func(value any, path []string)
	descend = func(value any, path []string) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				descend(value[key], append(path, key))
			}
		case []any:
			for _, item := range value {
				descend(item, path)
			}
		default:
			visit(Leaf{Path: path, Value: fmt.Sprint(value)})
		}
	}
	descend(root, make([]string, 0, 64))
	return nil
}
