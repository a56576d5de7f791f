package catalog

import (
	"strings"
)

// scriptsAndFiles splits the operands of a program whose script is its first operand unless a flag gives it.
func (l *line) scriptsAndFiles(textFlag string) (scripts, files []string) {
	scripts, files = l.values(textFlag), l.operands
	for _, file := range l.values("--file") {
		l.raise(write)
		if text, ok := l.readFile(file); ok {
			scripts = append(scripts, text)
		}
	}
	if !l.has(textFlag, "--file") && len(files) > 0 {
		if files[0] == "" && len(files) > 1 {
			files = files[1:] // BSD's sed -i ''
		}
		scripts, files = files[:1], files[1:]
	}
	return scripts, files
}

func (l *line) useEach(role Role, paths []string) {
	for _, path := range paths {
		l.use(role, path)
	}
}

func sed(l *line) {
	scripts, files := l.scriptsAndFiles("--expression")
	for _, script := range scripts {
		l.sedScript(script)
	}
	switch {
	case !l.has("--in-place"):
		l.useEach(Reads, files)
	case len(scripts) == 1 && oneOf(scripts[0], "d 1,$d") && l.value("--in-place") == "":
		l.useEach(Removes, files)
	default:
		l.raise(write)
		l.useEach(Writes, files)
	}
}

// sedScript finds the commands that write a file or run one.
func (l *line) sedScript(script string) {
	for script != "" {
		command := script[0]
		script = script[1:]
		switch command {
		case '/':
			script = skipDelimited(script, '/')
		case '\\', 's', 'y':
			if script == "" {
				return
			}
			delimiter := script[0]
			if script = skipDelimited(script[1:], delimiter); command == '\\' {
				continue
			}
			script = skipDelimited(script, delimiter)
			flags := script[:len(script)-len(strings.TrimLeft(script, "gpiImMe0123456789"))]
			if script = script[len(flags):]; strings.Contains(flags, "e") {
				l.runText("shell", Unknown, nil)
			}
		case 'b', 't', 'T', ':':
			script = strings.TrimLeftFunc(script, func(r rune) bool { return r != ';' && r != '\n' })
		case 'a', 'i', 'c', '#', 'r', 'R', 'w', 'W', 'e':
			var argument string
			argument, script, _ = strings.Cut(script, "\n")
			for command != 'e' && strings.HasSuffix(argument, `\`) {
				argument, script, _ = strings.Cut(script, "\n")
			}
			switch argument = strings.TrimSpace(argument); {
			case command == 'w' || command == 'W':
				l.use(Replaces, argument)
			case command == 'e' && argument == "":
				l.runText("shell", Unknown, nil)
			case command == 'e':
				l.runText("shell", argument, nil)
			}
		}
	}
}

// skipDelimited returns what follows the first delimiter that is not escaped.
func skipDelimited(text string, delimiter byte) string {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[i+1:]
		case '\\':
			i++
		case '[':
			// A bracket expression may hold the delimiter; one that is long or never closes is not taken for one.
			if end := strings.IndexByte(text[i:min(len(text), i+32)], ']'); end > 0 {
				i += end
			}
		}
	}
	return ""
}

func awk(l *line) {
	scripts, files := l.scriptsAndFiles("--source")
	for _, script := range scripts {
		l.awkScript(awkTokens(script))
	}
	if l.value("--include") == "inplace" {
		l.useEach(Writes, files)
	} else {
		l.useEach(Reads, files)
	}
}

// awkTokens cuts a program into words, marks and strings. A string keeps its opening quote.
func awkTokens(script string) (tokens []string) {
	for script != "" {
		n := 1
		switch c := script[0]; {
		case c == ' ' || c == '\t':
			script = script[1:]
			continue
		case c == '#':
			script = strings.TrimLeftFunc(script, func(r rune) bool { return r != '\n' })
			continue
		case c == '"':
			for n < len(script) && script[n] != '"' {
				if n++; script[n-1] == '\\' {
					n++
				}
			}
			n = min(n, len(script))
			tokens, script = append(tokens, strings.ReplaceAll(script[:n], `\"`, `"`)), script[min(n+1, len(script)):]
			continue
		case c == '/' && (len(tokens) == 0 || strings.Contains("(,~!{};\n&&||", tokens[len(tokens)-1])):
			n = len(script) - len(skipDelimited(script[1:], '/'))
		case strings.HasPrefix(script, "||"), strings.HasPrefix(script, ">>"):
			n = 2
		default:
			n = max(1, len(script)-len(strings.TrimLeft(script, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$")))
		}
		tokens, script = append(tokens, script[:n]), script[n:]
	}
	return tokens
}

// awkScript finds system(), pipes and redirections.
func (l *line) awkScript(tokens []string) {
	printing, depth, start := false, 0, 0
	for i, token := range tokens {
		rest := tokens[i+1:]
		switch token {
		case "print", "printf":
			printing, depth = true, 0
		case "(":
			if depth++; i > 0 && tokens[i-1] == "system" {
				l.runText("shell", awkString(rest), nil)
			}
			start = i + 1
		case ")":
			depth--
		case ";", "\n", "{", "}":
			printing, start = false, i+1
		case "|":
			if len(rest) > 0 && rest[0] == "getline" {
				rest = tokens[start:i]
			}
			stdin := l.call.Stdin
			l.call.Stdin = Unknown
			l.runText("shell", awkString(rest), nil)
			l.call.Stdin, start = stdin, i+1
		case ">", ">>":
			if printing && depth == 0 && token == ">" {
				l.use(Replaces, awkString(rest))
			} else if printing && depth == 0 {
				l.use(Writes, awkString(rest))
			}
		}
	}
}

// maxAwkTerms is how many terms of an expression are read.
const maxAwkTerms = 32

// awkString returns the value of the expression that tokens begin with, as far as it is written out.
func awkString(tokens []string) string {
	text := ""
	for i, token := range tokens {
		switch {
		case oneOf(token, ") ; } | \n"):
			return text
		case token[0] == '"':
			text += token[1:]
		case !strings.HasSuffix(text, Unknown):
			text += Unknown
		}
		if i == maxAwkTerms {
			return text + Unknown
		}
	}
	return text
}
