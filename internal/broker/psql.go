package broker

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"linde.example/linde/internal/action"
)

func flagValues(command action.Command, names string) (values []string) {
	for _, flag := range command.Flags {
		if among(flag.Names[0], names) {
			values = append(values, flag.Value)
		}
	}
	return values
}

// readsStatements reports whether a call runs what is on its stdin, which must then be judged too.
func readsStatements(command action.Command) bool {
	return command.Words[0] == "psql" && (flagValues(command, "--file") != nil || flagValues(command, "--command --list --version --help") == nil)
}

// takeScript returns the one file that a call of psql runs, and the call with "-" in its place.
// Any other call comes back as it is, with no file.
func takeScript(argv []string) (_ []string, file string) {
	if len(argv) == 0 || path.Base(argv[0]) != "psql" {
		return argv, ""
	}
	const switches = "1abeEHlnqsStwWxXAz0" // those of psql's short flags that take no value
	changed, files := slices.Clone(argv), 0
	for i := 1; i < len(argv) && argv[i] != "--"; i++ {
		var value string
		var ok bool
		if short, isFlag := strings.CutPrefix(argv[i], "-"); isFlag {
			value, ok = strings.CutPrefix(strings.TrimLeft(short, switches), "f")
		}
		if name, joined, _ := strings.Cut(argv[i], "="); name == "--file" {
			value, ok = joined, true
		}
		if !ok {
			continue
		}
		if files++; value == "" && i+1 < len(argv) {
			i++
			value = argv[i]
		}
		file, changed[i] = value, strings.TrimSuffix(argv[i], value)+"-"
	}
	if files != 1 || file == "-" || file == "" {
		return argv, ""
	}
	return changed, file
}

func objectToPsql(command action.Command) *objection {
	anyOf := func(values []string, marks string) bool { return strings.ContainsAny(strings.Join(values, ""), marks) }
	switch {
	case anyOf(slices.Concat(flagValues(command, "--dbname"), command.Operands), "=:"):
		return &objection{whyMoves, "give the database's name, not a connection string"}
	case anyOf(flagValues(command, "--set"), "\\`;"):
		return &objection{"sets a variable that could hold a command", "write the value into the statement"}
	case slices.ContainsFunc(flagValues(command, "--file"), func(file string) bool { return file != "-" }),
		// The catalog reads -f=- as stdin, and psql as a file named "=-".
		slices.ContainsFunc(command.Argv, func(arg string) bool { return strings.HasSuffix(arg, "f=-") }):
		return &objection{"runs a file, which could change once it has been judged", "name one file in each call, or send them on stdin: cat FILE… | psql"}
	}
	return objectToStatements(strings.Join(flagValues(command, "--command"), "\n"))
}

// objectToStatements looks at every backslash, inside quotes and comments too:
// where those end depends on the server's settings and on the encoding.
func objectToStatements(text string) *objection {
	const hint = `send SQL, and client commands that only describe or format, such as \d and \x`
	// psql drops what follows a NUL, and reads a variable's value as if it had been typed.
	if strings.Contains(text, "\x00") || strings.Contains(text, ":LAST_ERROR_MESSAGE") {
		return &objection{"could build a client command out of pieces", hint}
	}
	for line := range strings.Lines(text) {
		_, commands, found := strings.Cut(line, `\`)
		if !found {
			continue
		}
		if strings.Contains(commands, "`") {
			return &objection{whyRuns, hint}
		}
		for command := range strings.SplitSeq(commands, `\`) {
			end := strings.IndexFunc(command+" ", unicode.IsSpace)
			switch name := strings.ToLower(command[:end]); {
			case strings.HasPrefix(name, "!"):
				return &objection{whyRuns, hint}
			case name == "set" && isPlain(command) && strings.HasSuffix(commands, command):
			case among(name, "set gset prompt getenv setenv i ir include include_relative copy lo_import connect password e edit ef ev"),
				command[:end] == "c":
				return &objection{`uses \` + name + ", which could print or move the credential", hint}
			}
		}
	}
	return nil
}

// isPlain reports whether text has no quote, colon or other mark with which a value could be built.
func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !isLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-. \t\r\n", r)
	})
}
