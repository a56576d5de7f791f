// Package display is the one place where linde's words reach a terminal. Text
// from a repository or an agent stays text there: it cannot move the cursor,
// forge a line or reorder what is around it.
package display

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"linde.example/linde/internal/action"
)

// Program opens every line. A CLI that is built on cobraguard puts its own name here.
var Program = "linde"

// Text returns s with everything that is not printable spelled as an escape.
func Text(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if strconv.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(s[:size])
		} else {
			quoted := strconv.Quote(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[size:]
	}
	return b.String()
}

// Say writes one line of linde's own: lower case, with no full stop.
func Say(w io.Writer, format string, args ...any) {
	fmt.Fprintf(w, "%s: %s\n", Program, Text(fmt.Sprintf(format, args...)))
}

// Error writes err and its hint. Each part of a joined error gets its own line.
func Error(w io.Writer, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			Error(w, part)
		}
		return
	}
	Say(w, "%v", err)
	if hinted, ok := errors.AsType[*action.Hinted](err); ok && hinted.Hint != "" {
		Say(w, "hint: %s", hinted.Hint)
	}
}
