package learn

import (
	"strings"
	"unicode"
)

// columns parts an entry from its description.
func columns(line string) (entry, description string) {
	entry, description, _ = strings.Cut(line, "  ")
	if before, after, ok := strings.Cut(line, " : "); ok && len(before) < len(entry) {
		entry, description = before, after
	}
	return entry, strings.TrimSpace(description)
}

// isName reports whether a word may be a subcommand. Names become probe
// arguments and catalog text, so nothing else is taken from a program's output.
func isName(word string) bool {
	if word == "" || len(word) > maxName || strings.ContainsAny(word[:1], "-:.") || strings.ContainsAny(word[len(word)-1:], ".:") {
		return false
	}
	return !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_:.", r)
	})
}

func isFlagName(word string) bool {
	rest, dashed := strings.CutPrefix(word, "-")
	return dashed && isName(strings.TrimPrefix(rest, "-"))
}

// clip returns the start of a description, on one line.
func clip(text string) string {
	if len(text) > maxSummary {
		text = strings.ToValidUTF8(text[:maxSummary], "")
	}
	return strings.TrimSpace(text)
}

// plainText removes what a terminal would not show as letters: colours, the
// overstrikes of a manual page, and the boxes that some frameworks draw.
func plainText(text string) string {
	plain := make([]rune, 0, len(text))
	escaped := false
	for _, r := range text {
		switch {
		case r == '\n':
			plain, escaped = append(plain, r), false
		case escaped:
			escaped = !unicode.IsLetter(r)
		case r == '\x1b':
			escaped = true
		case r == '\b' && len(plain) > 0:
			plain = plain[:len(plain)-1]
		case r == '\t':
			plain = append(plain, []rune("        ")...)
		case unicode.IsPrint(r):
			plain = append(plain, r)
		}
	}
	return unbox(string(plain))
}

// unbox turns the panels of rich and typer into headings and indented lines.
func unbox(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "╭") {
			line = strings.Trim(line, "╭─╮ \n") + ":\n"
		} else if strings.HasPrefix(line, "│") || strings.HasPrefix(line, "╰") {
			line = "  " + strings.Trim(strings.TrimPrefix(line, "│"), "╰─╯\n")
			line = strings.TrimSuffix(line, "│") + "\n"
		}
		b.WriteString(line)
	}
	return b.String()
}
