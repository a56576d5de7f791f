package gitconfig

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// The escapes that a value may hold, and what each stands for.
const (
	escapeLetters = `\"ntb`
	escapedBytes  = "\\\"\n\t\b"
)

// Parse returns the entries of a configuration file, in order.
func Parse(text []byte) ([]Entry, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("larger than %d bytes", MaxSize)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("holds a NUL byte; save it as UTF-8")
	}
	p := parser{text: bytes.TrimPrefix(text, []byte("\xef\xbb\xbf"))}
	entries, err := p.entries()
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(p.text[:min(p.at, len(p.text))-1], []byte("\n")), err)
	}
	return entries, nil
}

type parser struct {
	text []byte
	at   int
}

// next returns one byte. CRLF, and the end of the text, read as a line feed.
func (p *parser) next() byte {
	p.at++
	if p.at > len(p.text) {
		return '\n'
	}
	c := p.text[p.at-1]
	if c == '\r' && p.at < len(p.text) && p.text[p.at] == '\n' {
		return p.next()
	}
	return c
}

func (p *parser) skipLine() {
	for p.next() != '\n' {
	}
}

func (p *parser) entries() (entries []Entry, err error) {
	var section Entry
	for p.at < len(p.text) && err == nil {
		switch c := p.next(); {
		case c == '\n' || isBlank(c):
		case c == '#' || c == ';':
			p.skipLine()
		case c == '[':
			section, err = p.header()
		case !isLetter(c):
			err = fmt.Errorf("unexpected %q", c)
		case section.Section == "":
			err = errors.New("a key before any section")
		default:
			entry := section
			err = p.setting(c, &entry)
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// header reads [section], [section "subsection"] or the older [section.subsection].
func (p *parser) header() (Entry, error) {
	var word []byte
	c := p.next()
	for ; isNameByte(c) || c == '.'; c = p.next() {
		word = append(word, c)
	}
	name := strings.ToLower(string(word))
	if isBlank(c) {
		subsection, ok := p.subsection()
		if !ok {
			return Entry{}, errors.New("a subsection needs quotes around it")
		}
		name, c = name+"."+subsection, p.next()
	}
	section, subsection, dotted := strings.Cut(name, ".")
	if c != ']' || section == "" {
		return Entry{}, errors.New("bad section header")
	}
	if dotted && subsection == "" {
		section += "." // to git, [core ""] is not [core]
	}
	return Entry{Section: section, Subsection: subsection}, nil
}

func (p *parser) subsection() (string, bool) {
	c := p.next()
	for isBlank(c) {
		c = p.next()
	}
	if c != '"' {
		return "", false
	}
	var name []byte
	for c = p.next(); c != '"'; c = p.next() {
		if c == '\\' {
			c = p.next()
		}
		if c == '\n' {
			return "", false
		}
		name = append(name, c)
	}
	return string(name), true
}

func (p *parser) setting(c byte, entry *Entry) (err error) {
	var key []byte
	for ; isNameByte(c); c = p.next() {
		key = append(key, c)
	}
	entry.Key = strings.ToLower(string(key))
	for c == ' ' || c == '\t' {
		c = p.next()
	}
	switch c {
	case '\n':
		entry.Bare = true
	case '=':
		entry.Value, err = p.value()
	default:
		err = fmt.Errorf("unexpected %q after a key", c)
	}
	return err
}

func (p *parser) value() (string, error) {
	var value []byte
	kept, quoted := 0, false // blanks past kept are trailing, so far
	for {
		switch c := p.next(); {
		case c == '\n' && quoted:
			return "", errors.New("unclosed quote")
		case c == '\n':
			return string(value[:kept]), nil
		case (c == '#' || c == ';') && !quoted:
			p.skipLine()
			return string(value[:kept]), nil
		case isBlank(c) && !quoted:
			if len(value) > 0 {
				value = append(value, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			c = p.next()
			if i := strings.IndexByte(escapeLetters, c); i >= 0 {
				value = append(value, escapedBytes[i])
			} else if c != '\n' {
				return "", fmt.Errorf("unknown escape %q", c)
			}
		default:
			value = append(value, c)
		}
		kept = len(value)
	}
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isNameByte(c byte) bool { return isLetter(c) || '0' <= c && c <= '9' || c == '-' }

func isName(name string) bool {
	for _, c := range []byte(name) {
		if !isNameByte(c) {
			return false
		}
	}
	return name != ""
}
