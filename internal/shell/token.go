package shell

import (
	"strings"
)

// A token is a piece of a program in Python, JavaScript, Perl, Ruby or PHP.
// One rough lexer serves them all: it need only tell code from strings.
type token struct {
	kind tokenKind
	text string
}

type tokenKind uint8

const (
	punctuation tokenKind = iota
	identifier
	literal  // a string, decoded
	backtick // a string that the language hands to a shell
)

func (t token) is(text string) bool { return t.kind <= identifier && t.text == text }

func tokenize(language, code string) []token {
	var tokens []token
	slashComments := language == "javascript" || language == "php"
	for code != "" {
		c, n := code[0], 1
		switch {
		case c == ' ' || c == '\t' || c == '\r':
		case c == '#' && language != "javascript", slashComments && strings.HasPrefix(code, "//"):
			n = through(code, "\n", 0)
			tokens = append(tokens, token{text: "\n"})
		case slashComments && strings.HasPrefix(code, "/*"):
			n = through(code, "*/", 2)
		case c == '"' || c == '\'' || c == '`':
			formatted := false
			if last := len(tokens) - 1; language == "python" && last >= 0 && tokens[last].kind == identifier && strings.Trim(tokens[last].text, "rbfuRBFU") == "" {
				formatted, tokens = strings.ContainsAny(tokens[last].text, "fF"), tokens[:last]
			}
			var t token
			t, n = quoted(language, code, formatted)
			tokens = append(tokens, t)
		case quoteOperator(language, code) != "":
			operator := quoteOperator(language, code)
			closer := code[len(operator) : len(operator)+1]
			if i := strings.Index("([{<", closer); i >= 0 {
				closer = ")]}>"[i : i+1]
			}
			n = through(code, closer, len(operator)+1)
			t := token{literal, interpolated(language, strings.TrimSuffix(code[len(operator)+1:n], closer))}
			if strings.HasSuffix(operator, "x") {
				t.kind = backtick
			}
			tokens = append(tokens, t)
		case isNameByte(c):
			for n < len(code) && isNameByte(code[n]) {
				n++
			}
			tokens = append(tokens, token{identifier, code[:n]})
		default:
			tokens = append(tokens, token{text: code[:1]})
		}
		code = code[n:]
	}
	return tokens
}

// quoteOperator returns the operator with which code starts a string, such as Perl's qx in qx{ls}.
func quoteOperator(language, code string) string {
	var operators []string
	switch language {
	case "perl":
		operators = []string{"qx", "qq", "q"}
	case "ruby":
		operators = []string{"%x", "%q", "%Q"}
	}
	for _, operator := range operators {
		if rest, ok := strings.CutPrefix(code, operator); ok && rest != "" && strings.Contains("([{</!|", rest[:1]) {
			return operator
		}
	}
	return ""
}

func isNameByte(c byte) bool {
	return c == '_' || c == '$' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// through returns the length of code up to and with the first end after from.
func through(code, end string, from int) int {
	if i := strings.Index(code[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(code)
}

// quoted reads the string at the start of code, and returns its length.
func quoted(language, code string, formatted bool) (token, int) {
	mark := code[:1]
	if triple := strings.Repeat(mark, 3); language == "python" && strings.HasPrefix(code, triple) {
		mark = triple
	}
	end := len(mark)
	for end < len(code) && !strings.HasPrefix(code[end:], mark) {
		if code[end] == '\\' {
			end++
		}
		end++
	}
	if end >= len(code) { // a quote in a regular expression, most likely
		return token{text: mark}, len(code)
	}
	t := token{literal, decodeEscapes(code[len(mark):end])}
	interpolates := mark == "`" || mark == `"` && language != "javascript" && language != "python"
	if formatted || interpolates {
		t.text = interpolated(language, t.text)
	}
	if mark == "`" && language != "javascript" {
		t.kind = backtick
	}
	return t, end + len(mark)
}

// interpolated puts the unknown mark in place of each value that a string takes in.
func interpolated(language, text string) string {
	opener := "$"
	switch language {
	case "python":
		opener = "{"
	case "javascript":
		opener = "${"
	case "ruby":
		opener = "#{"
	}
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(text, opener)
		if b.WriteString(before); !found {
			return b.String()
		}
		n := 0
		for n < len(rest) && isNameByte(rest[n]) {
			n++
		}
		if opener != "$" || strings.HasPrefix(rest[n:], "{") {
			n = through(rest, "}", 0)
		}
		if inside := strings.ToLower(rest[:n]); strings.Contains(inside, "home") {
			b.WriteString("~")
		} else {
			b.WriteString(unknown)
		}
		text = rest[n:]
	}
}
