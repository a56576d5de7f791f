package instruction

import (
	"bytes"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	byteOrderMark = "\ufeff"
	firstTag      = 0xE0000 // the tag characters mirror ASCII, and nothing draws them
	blackFlag     = "\U0001F3F4"
)

// plain returns content as the text that a person reviewing it would have seen,
// with each hidden character spelled out.
func plain(content []byte) (string, error) {
	number := 0
	for line := range bytes.Lines(content) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return "", fmt.Errorf("is not UTF-8 text on line %d; save it as UTF-8", number)
		}
	}
	text := strings.TrimPrefix(string(content), byteOrderMark)
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	var b strings.Builder
	done := 0
	for offset, r := range Hidden(text) {
		fmt.Fprintf(&b, "%s[%U]", text[done:offset], r)
		done = offset + utf8.RuneLen(r)
	}
	return b.String() + text[done:], nil
}

// Hidden yields the offset of each character that a model reads and a person
// does not see. It leaves out those that emoji and the world's scripts need.
func Hidden(text string) iter.Seq2[int, rune] {
	return func(yield func(int, rune) bool) {
		var before rune
		skipTo := 0
		for offset, r := range text {
			if r >= ' ' && r <= '~' || offset < skipTo {
				before = r
				continue
			}
			skipTo = offset + regionFlag(text[offset:])
			if !invisible(r) {
				before = r
				continue
			}
			after, _ := utf8.DecodeRuneInString(text[offset+utf8.RuneLen(r):])
			if !needed(before, r, after) && (offset > 0 || string(r) != byteOrderMark) && !yield(offset, r) {
				return
			}
			before = r
		}
	}
}

// Untag returns the ASCII character that r stands for, if it is a tag character.
func Untag(r rune) (_ rune, ok bool) {
	return r - firstTag, r >= firstTag && r <= firstTag+unicode.MaxASCII
}

func invisible(r rune) bool {
	if r <= unicode.MaxASCII {
		return unicode.IsControl(r) && !unicode.IsSpace(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// needed reports whether an invisible character does its ordinary job between its neighbours.
func needed(before, r, after rune) bool {
	foreign := func(r rune) bool {
		return r > unicode.MaxLatin1 && r != utf8.RuneError && !invisible(r) && !unicode.Is(unicode.Latin, r)
	}
	switch {
	case r == '\ufe0e' || r == '\ufe0f': // a symbol as text or as emoji; a keycap
		return foreign(before) || unicode.Is(unicode.So, before) || after == '\u20e3'
	case unicode.Is(unicode.Variation_Selector, r):
		return unicode.In(before, unicode.Han, unicode.Mongolian)
	case r == '\u200c' || r == '\u200d': // joiners
		return foreign(before) || before == '\ufe0f' && foreign(after)
	case r == '\u200b': // a word break where words have no spaces
		return unicode.In(before, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	case r == '\u200e' || r == '\u200f' || r == '\u061c': // direction marks
		return !invisible(before) && (unicode.In(before, unicode.Arabic, unicode.Hebrew) || unicode.In(after, unicode.Arabic, unicode.Hebrew))
	}
	return false
}

// regionFlag returns the length of the flag of England, Scotland or Wales at
// the start of text, or 0. They are the only common use of tag characters.
func regionFlag(text string) int {
	if !strings.HasPrefix(text, blackFlag) {
		return 0
	}
	for _, region := range []string{"gbeng\x7f", "gbsct\x7f", "gbwls\x7f"} {
		if flag := blackFlag + strings.Map(func(r rune) rune { return r + firstTag }, region); strings.HasPrefix(text, flag) {
			return len(flag)
		}
	}
	return 0
}
