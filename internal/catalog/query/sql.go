package query

import (
	"slices"
	"strings"

	"linde.example/linde/internal/action"
)

// A dialect is one way of telling strings and comments from statements. The
// server is not known, so text is read both ways and the graver reading counts.
type dialect struct {
	mysql bool // a backslash escapes, # starts a comment, and /*! holds code
	depth int  // of strings that are themselves run
}

// maxDepth bounds how far statements inside strings are followed.
const maxDepth = 3

// A token is a lower-case word, one mark, or the content of a string.
type token struct {
	text   string
	quoted bool
}

func (v *Verdict) sql(text string) {
	v.script(text, dialect{})
	if strings.ContainsAny(text, `\#`) || strings.Contains(text, "/*") || strings.Contains(text, "--") {
		other := Verdict{Effect: action.Read}
		other.script(text, dialect{mysql: true})
		// The second reading cuts valid PostgreSQL at odd places, so only a sure finding counts.
		if other.Effect == action.Irreversible {
			v.raise(other.Effect, other.Why, other.Safer)
		}
	}
}

func (v *Verdict) script(text string, d dialect) {
	var statement []token
	flush := func() {
		v.statement(statement, d)
		statement = statement[:0]
	}
	for text != "" {
		c := text[0]
		switch {
		case c == ';':
			flush()
			text = text[1:]
		case c == '\\' || c == '.' && len(statement) == 0:
			flush()
			text = v.clientCommand(text)
		default:
			var t token
			if t, text = d.next(text); t.text != "" || t.quoted {
				statement = append(statement, t)
			}
		}
	}
	flush()
}

// next reads one token; an empty one for a space or a comment.
func (d dialect) next(text string) (token, string) {
	c := text[0]
	switch {
	case c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f':
		return token{}, text[1:]
	case strings.HasPrefix(text, "--") && (!d.mysql || len(text) == 2 || text[2] <= ' '), c == '#' && d.mysql:
		_, rest, _ := strings.Cut(text, "\n")
		return token{}, rest
	case strings.HasPrefix(text, "/*!") && d.mysql:
		return token{}, strings.TrimLeft(text[3:], "0123456789")
	case strings.HasPrefix(text, "/*"):
		_, rest, _ := strings.Cut(text[2:], "*/")
		return token{}, rest
	case c == '\'' || c == '"' || c == '`':
		content, rest := cutString(text, d.mysql)
		return token{content, true}, rest
	case c == '$':
		if n := wordLength(text[1:]); strings.HasPrefix(text[1+n:], "$") {
			content, rest, _ := strings.Cut(text[n+2:], text[:n+2])
			return token{content, true}, rest
		}
	}
	n := max(1, wordLength(text))
	return token{text: strings.ToLower(text[:n])}, text[n:]
}

// cutString splits text that begins with a quote at the one that closes it.
func cutString(text string, escapes bool) (content, rest string) {
	for i := 1; i < len(text); i++ {
		if text[i] == '\\' && escapes {
			i++
		} else if text[i] == text[0] {
			return text[1:i], text[i+1:]
		}
	}
	return text[1:], ""
}

func wordLength(text string) int {
	for i := range len(text) {
		if c := text[i] | 0x20; (c < 'a' || c > 'z') && (text[i] < '0' || text[i] > '9') && text[i] != '_' && text[i] < 0x80 {
			return i
		}
	}
	return len(text)
}

// clientCommand judges a line such as \dt or .schema, and returns the text after it.
func (v *Verdict) clientCommand(text string) (rest string) {
	if rest, separator := strings.CutPrefix(text, `\\`); separator {
		return rest
	}
	n := 1 + wordLength(text[1:])
	if strings.HasPrefix(text, `\!`) || strings.HasPrefix(text, `\.`) {
		n = 2
	}
	name := text[1:n]
	if text[0] == '\\' && (name == "G" || name == "g" || name == "x") && !strings.HasPrefix(strings.TrimLeft(text[n:min(n+8, len(text))], " "), "|") {
		return text[n:]
	}
	end := n
	for end < len(text) && text[end] != '\n' && (text[end] != '\\' || name == "!") {
		end++
	}
	argument := strings.TrimSpace(text[n:end])
	switch name {
	case "!", "shell", "system":
		v.Shell = append(v.Shell, argument)
	case "i", "ir", "include", "include_relative", "read", "gexec", ".", "load":
		v.unknown()
	case "restore":
		v.destroys("replaces the whole database")
	case "import", "password", "lo_import", "lo_unlink":
		v.changes()
	case "copy":
		v.script("copy "+argument, dialect{})
		v.raise(action.Write, "", "")
	case "o", "out", "output", "once", "g", "w", "backup", "save", "clone":
		if command, piped := strings.CutPrefix(strings.Trim(argument, `'"`), "|"); piped {
			v.Shell = append(v.Shell, command)
		}
		v.raise(action.Write, "", "")
	default:
		if strings.Contains(argument, "`") || strings.HasPrefix(text[1:], unknown) {
			v.unknown()
		}
	}
	return text[end:]
}

type statement []token

func (s statement) is(i int, words ...string) bool {
	return i >= 0 && i < len(s) && !s[i].quoted && slices.Contains(words, s[i].text)
}

func (s statement) index(words ...string) int {
	for i := range s {
		if s.is(i, words...) {
			return i
		}
	}
	return -1
}

func (s statement) has(words ...string) bool { return s.index(words...) >= 0 }

func (v *Verdict) statement(s statement, d dialect) {
	for s.is(0, "(", "go") || s.is(0, "begin") && s.is(1, "execute", "exec", "insert", "update", "call", "perform", "create", "alter") {
		s = s[1:]
	}
	if len(s) == 0 {
		return
	}
	if s.is(0, "explain") && !s.has("analyze", "analyse") {
		return
	}
	if v.destructive(s) {
		return
	}
	if s[0].quoted || s.is(0, unknown) {
		v.unknown()
		return
	}
	switch s[0].text {
	case "select", "with", "values", "table", "from", "explain", "summarize":
		v.selection(s)
	case "show", "describe", "desc", "use", "begin", "commit", "rollback", "end", "savepoint", "release", "help", "exit", "quit",
		"status", "fetch", "close", "declare", "print", "exists", "check", "checksum":
	case "start", "set", "reset":
		if s.has("global", "persist", "password", "master", "slave", "replica") {
			v.changes()
		}
	case "pragma":
		if s.has("=") && !s.is(1, "foreign_keys", "busy_timeout", "query_only") {
			v.changes()
		}
	case "copy":
		if s.has("program") {
			v.unknown()
		} else if !s.has("to") {
			v.changes()
		}
	case "delimiter":
		v.strings(s, d) // what stands between two $$ was taken for a string
	case "source", "system", "@":
		v.unknown()
	case "do", "exec", "execute", "prepare":
		v.changes()
		v.strings(s, d)
	default:
		v.changes()
	}
}

// strings judges the statements that s holds as text.
func (v *Verdict) strings(s statement, d dialect) {
	if d.depth++; d.depth > maxDepth {
		v.unknown()
		return
	}
	for _, t := range s {
		if t.quoted {
			v.script(t.text, d)
		}
	}
}

// destructive looks for a statement that loses data, anywhere in s: it may
// follow WITH, BEGIN or IF, and some clients need no semicolon before it.
func (v *Verdict) destructive(s statement) bool {
	if s.is(0, "grant", "revoke", "show", "help") || s.is(0, "create") && s[:min(len(s), 5)].has("trigger", "function", "procedure", "policy", "rule") {
		return false
	}
	limited := s.limited()
	for i := range s {
		if s[i].quoted || s.is(i-1, ".", "as", "on", "for", "key", "do", ",") {
			continue
		}
		why := ""
		switch s[i].text {
		case "drop":
			if !s.is(i+1, "default", "not", "constraint", "identity", "expression", "foreign", "check", "primary", ",", ")", "from", "=") && i+1 < len(s) {
				why = "drops part of the database"
			}
		case "truncate":
			if !s.is(i+1, "(", ",", ")", "from") {
				why = "empties a table"
			}
		case "delete":
			if i == 0 || s.is(i+1, "from") || s.is(0, "alter", "merge") {
				why = "deletes rows"
			}
		case "update":
			if !limited[i] && !s.is(0, "merge", "insert") && s[i:min(len(s), i+12)].has("set") {
				why = "overwrites every row of a table"
			}
		case "replace":
			if s.is(i-1, "or") && s.is(i+1, "table", "database", "schema") {
				why = "replaces a table"
			}
		case "overwrite", "purge", "shutdown":
			if i == 0 || s.is(i-1, "insert") {
				why = "discards data"
			}
		}
		if why != "" {
			v.destroys(why)
			return true
		}
	}
	return false
}

// limited says of each token whether a WHERE follows it within the same brackets.
func (s statement) limited() []bool {
	limited, open := make([]bool, len(s)), []bool{false}
	for i := len(s) - 1; i >= 0; i-- {
		switch {
		case s.is(i, ")"):
			open = append(open, false)
		case s.is(i, "(") && len(open) > 1:
			open = open[:len(open)-1]
		case s.is(i, "where") && !s.alwaysTrue(i+1):
			open[len(open)-1] = true
		}
		limited[i] = open[len(open)-1]
	}
	return limited
}

// alwaysTrue reports whether the condition at i is the whole of "true", "1" or "1=1".
func (s statement) alwaysTrue(i int) bool {
	return s.is(i, "true", "1") && (len(s) == i+1 || len(s) == i+3 && s.is(i+1, "=") && s.is(i+2, "1"))
}

func (v *Verdict) selection(s statement) {
	for i, t := range s {
		switch {
		case t.quoted:
		case t.text == "into", t.text == "insert", t.text == "merge", t.text == "update" && !s.is(i-1, "for", "key"):
			v.changes()
		case s.is(i+1, "("):
			v.function(t.text)
		}
	}
}

func (v *Verdict) function(name string) {
	switch name {
	case "pg_drop_replication_slot", "drop_chunks", "lo_unlink":
		v.destroys("drops part of the database")
	case "dblink", "dblink_exec", "load_extension", "writefile":
		v.unknown()
	case "setval", "nextval", "pg_terminate_backend", "pg_cancel_backend", "pg_reload_conf", "pg_promote", "pg_switch_wal", "lo_export", "lo_import":
		v.changes()
	default:
		if first, _, more := strings.Cut(strings.TrimPrefix(name, "pg_"), "_"); more &&
			slices.Contains([]string{"delete", "drop", "purge", "truncate", "remove", "reset", "create", "update", "insert", "add"}, first) {
			v.changes()
		}
	}
}
