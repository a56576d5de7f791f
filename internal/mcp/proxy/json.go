package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"linde.example/linde/internal/host"
)

// A value is a piece of JSON text, kept as it came. The zero value is an absent one.
type value struct {
	name    string // as a member of an object
	raw     []byte
	members []value // of an object or array, if parse went this deep
}

var errSyntax = errors.New("it is not valid JSON")

// parse cuts text into its parts, down to depth levels, and refuses keys there
// that repeat or look alike. Beneath them it only finds where each value ends,
// which is what makes a large result cheap. Valid text is always cut rightly;
// to refuse all that is not valid, use valid as well.
func parse(text []byte, depth int) (value, error) {
	v, rest, err := cut(trim(text), depth)
	if err == nil && len(trim(rest)) > 0 {
		err = errSyntax
	}
	return v, err
}

// valid also refuses a key that repeats at any depth. JavaScript sends half a
// surrogate pair where it has cut a text short, so that is let through.
func valid(text []byte) bool { return jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true)) }

func trim(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

func cut(text []byte, depth int) (v value, rest []byte, err error) {
	if depth == 0 || len(text) == 0 || text[0] != '{' && text[0] != '[' {
		size := sizeOf(text)
		if size == 0 {
			return v, nil, errSyntax
		}
		return value{raw: text[:size]}, text[size:], nil
	}
	closer := text[0] + ('}' - '{')
	v.members = make([]value, 0, 4)
	for rest = trim(text[1:]); len(rest) == 0 || rest[0] != closer; {
		var member value
		var name string
		if len(v.members) > 0 {
			rest, err = expect(rest, ',')
		}
		if err == nil && closer == '}' {
			name, rest, err = cutKey(rest)
		}
		if err == nil {
			member, rest, err = cut(rest, depth-1)
		}
		if err != nil {
			return v, nil, err
		}
		member.name = name
		v.members, rest = append(v.members, member), trim(rest)
	}
	if v.raw = text[:len(text)-len(rest)+1]; closer == '}' {
		err = v.distinct()
	}
	return v, rest[1:], err
}

func expect(text []byte, c byte) ([]byte, error) {
	if len(text) == 0 || text[0] != c {
		return nil, errSyntax
	}
	return trim(text[1:]), nil
}

func cutKey(text []byte) (name string, rest []byte, err error) {
	key := value{raw: text[:sizeOf(text)]}
	if key.kind() != '"' {
		return "", nil, errSyntax
	}
	rest, err = expect(trim(text[len(key.raw):]), ':')
	return key.text(), rest, err
}

// sizeOf returns the length of the value with which text begins, or 0.
func sizeOf(text []byte) int {
	open := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			if i = closingQuote(text, i); i < 0 || open == 0 {
				return i + 1
			}
		case c == '{' || c == '[':
			open++
		case open == 0 && (c == ',' || c == '}' || c == ']' || isSpace(c)):
			return i
		case c == '}' || c == ']':
			if open--; open == 0 {
				return i + 1
			}
		}
	}
	if open > 0 {
		return 0
	}
	return len(text)
}

// closingQuote returns the end of the string that opens at i, or -1.
func closingQuote(text []byte, i int) int {
	for {
		next := bytes.IndexByte(text[i+1:], '"')
		if next < 0 {
			return -1
		}
		i += next + 1
		before := i - 1
		for text[before] == '\\' {
			before--
		}
		if (i-before)%2 == 1 {
			return i
		}
	}
}

func (v value) distinct() error {
	seen := map[string]string{}
	for _, m := range v.members {
		folded := host.Fold(m.name)
		if other, ok := seen[folded]; ok {
			return fmt.Errorf("the keys %.40q and %.40q repeat or look alike", other, m.name)
		}
		seen[folded] = m.name
	}
	return nil
}

// spells refuses a key that is not one of names, but that some decoder would take for it.
func (v value) spells(names ...string) error {
	for _, m := range v.members {
		if err := spelled(m.name, names...); err != nil {
			return err
		}
	}
	return nil
}

func spelled(word string, names ...string) error {
	if slices.Contains(names, word) {
		return nil
	}
	folded := host.Fold(word)
	for _, name := range names {
		if folded == host.Fold(name) {
			return fmt.Errorf("%.40q looks like %.40q", word, name)
		}
	}
	return nil
}

// kind is the first byte, or 0 if v is absent or null.
func (v value) kind() byte {
	if len(v.raw) == 0 || v.raw[0] == 'n' {
		return 0
	}
	return v.raw[0]
}

func (v value) is(literal string) bool { return string(v.raw) == literal }

// text returns a string's content, and "" for anything else.
func (v value) text() string {
	if v.kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, v.raw) // what is invalid becomes U+FFFD
	return string(text)
}

// parts returns the members of an object or array, and none if they are unsound.
func (v value) parts() []value {
	if v.members != nil || v.kind() == 0 {
		return v.members
	}
	if deeper, err := parse(v.raw, 1); err == nil {
		return deeper.members
	}
	return nil
}

func (v value) get(path ...string) value {
	for _, name := range path {
		members := v.parts()
		i := slices.IndexFunc(members, func(m value) bool { return m.name == name })
		if i < 0 || v.kind() != '{' {
			return value{}
		}
		v = members[i]
	}
	return v
}

// with returns the object v with those members set. An absent one is removed.
func (v value) with(changes ...value) value {
	members := slices.Clone(v.parts())
	for _, change := range changes {
		if i := slices.IndexFunc(members, func(m value) bool { return m.name == change.name }); i >= 0 {
			members[i] = change
		} else {
			members = append(members, change)
		}
	}
	return object(members...)
}

func (v value) as(name string) value {
	v.name = name
	return v
}

func literal(text string) value { return value{raw: []byte(text)} }

func quoted(text string) value {
	raw, _ := jsontext.AppendQuote(nil, text) // what is invalid becomes U+FFFD
	return value{raw: raw}
}

func object(members ...value) value { return join('{', '}', members) }

func array(members ...value) value { return join('[', ']', members) }

func join(opener, closer byte, members []value) value {
	raw := []byte{opener}
	for _, m := range members {
		if m.raw == nil {
			continue
		}
		if len(raw) > 1 {
			raw = append(raw, ',')
		}
		if opener == '{' {
			raw = append(append(raw, quoted(m.name).raw...), ':')
		}
		raw = append(raw, m.raw...)
	}
	return value{raw: append(raw, closer)}
}

// canonical returns the same text for values that differ only in the order of keys, spaces and escapes.
func (v value) canonical() string {
	text := jsontext.Value(bytes.Clone(v.raw))
	// Numbers keep their digits: two large ids may round to one float.
	if text.Format(jsontext.AllowInvalidUTF8(true), jsontext.ReorderRawObjects(true)) != nil {
		return string(v.raw)
	}
	return string(text)
}
