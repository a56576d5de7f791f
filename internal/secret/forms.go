package secret

import (
	"encoding/base64"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// minEncoded keeps the base64 of a very short value from matching by chance.
const minEncoded = 6

// forms lists the spellings in which a server is likely to echo a value.
func forms(value string) []string {
	all := escapes(value)
	// A value falls at one of three alignments in base64, such as Basic's user:password.
	for shift := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			text := encoding.EncodeToString([]byte("  "[:shift] + value))
			// Characters at the edges share bits with the value's neighbours.
			if from, to := (shift*8+5)/6, (shift+len(value))*8/6; to-from >= minEncoded {
				all = append(all, escapes(text[from:to])...)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// escapes spells s as the common JSON, URL and HTML encoders do. They differ
// in what they leave alone, and in the case of their digits.
func escapes(s string) []string {
	all := []string{s, html.EscapeString(s)}
	for _, digits := range []string{"X", "x"} {
		for _, kept := range []string{"", "/", "*", "!'()*", "$&+=:@", "!#$&'()*+,/:;=?@"} {
			escaped := percentEscape(s, kept, digits)
			all = append(all, escaped, strings.ReplaceAll(escaped, "%20", "+"))
		}
		for _, coded := range []string{"", "<>&", "<>&='", "<>&'+`\""} {
			for _, ascii := range []bool{false, true} {
				escaped := jsonEscape(s, coded, digits, ascii)
				all = append(all, escaped, strings.ReplaceAll(escaped, "/", `\/`))
			}
		}
	}
	return all
}

func percentEscape(s, kept, digits string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || strings.IndexByte("0123456789-_.~", c) >= 0 || strings.IndexByte(kept, c) >= 0 {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02"+digits, c)
		}
	}
	return b.String()
}

func jsonEscape(s, coded, digits string, ascii bool) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case strings.ContainsRune(coded, r) || ascii && r >= utf8.RuneSelf:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, `\u%04`+digits, unit)
			}
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
