package display

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"linde.example/linde/internal/action"
)

func FuzzTextIsPrintable(f *testing.F) {
	for _, seed := range []string{"plain", "a\x1b[2Jb", "x\nlinde: ok", "\u202egnp.exe", "\xff\x9b", "señal 日本"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		shown := Text(s)
		if strings.ContainsFunc(shown, func(r rune) bool { return !strconv.IsPrint(r) }) {
			t.Fatalf("Text(%q) = %q", s, shown)
		}
		if again := Text(shown); again != shown {
			t.Fatalf("printable text %q became %q", shown, again)
		}
	})
}

func TestErrorShowsEachPartWithItsHint(t *testing.T) {
	var out strings.Builder
	Error(&out, errors.Join(action.WithHint(errors.New("a\nb"), "do this"), errors.New("c")))
	if want := "linde: a\\nb\nlinde: hint: do this\nlinde: c\n"; out.String() != want {
		t.Fatalf("got %q, want %q", out.String(), want)
	}
}
