package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"linde.example/linde/internal/testkit"
)

func init() { testkit.SeedProperties() }

func TestScrubsWhatEncodersMake(t *testing.T) {
	const value = `pa/ss+w<rd "é"&=0123456789`
	s := newScrubber(value)
	quoted, _ := json.Marshal(value)
	for _, text := range []string{
		value, string(quoted), url.QueryEscape(value), url.PathEscape(value), `pa\/ss+w<rd \"\u00e9\"&=0123456789`,
		base64.StdEncoding.EncodeToString([]byte(value + ":")), base64.StdEncoding.EncodeToString([]byte("u:" + value)),
		url.QueryEscape(base64.StdEncoding.EncodeToString([]byte("git:" + value))), base64.URLEncoding.EncodeToString([]byte("me:" + value)),
	} {
		if got := s.text(text); len(got) != len(text) || strings.Count(got, "*") < len(value) {
			t.Errorf("%s became %s", text, got)
		}
	}
}

// However a text is cut, the stream hides what a plain search of the whole hides, less the letters let go early.
func TestStreamAgreesWithPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := "k" + rapid.StringMatching(`[a-c/+]{0,40}`).Draw(t, "value")
		s := newScrubber(value)
		parts := rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(forms(value)), rapid.Just(value[:len(value)/2]), rapid.StringMatching(`[ -~]{0,200}`)))
		text := strings.Join(parts.Draw(t, "parts"), "\n") + "\n"
		want := []byte(text)
		s.search(want)
		if whole := s.text(text); whole != string(want) && len(value) > gram {
			t.Fatalf("masked %q, want %q", whole, want)
		}
		var got []byte
		pieces := stream{scrubber: s}
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, min(len(rest), 60)).Draw(t, "piece")
			got, rest = append(got, pieces.next([]byte(rest[:n]), false)...), rest[n:]
		}
		if len(got) != len(text) {
			t.Fatalf("held back %d bytes after the end of a line", len(text)-len(got))
		}
		for _, form := range s.forms {
			if bytes.Contains(got, form) || len(form) > 16 && bytes.Contains(got, append(form[:4:4], "********"...)) && !bytes.Contains(want, append(form[:4:4], '*')) {
				t.Fatalf("%q shows %q", got, form)
			}
		}
		for i := range got {
			if got[i] != text[i] && got[i] != maskByte {
				t.Fatalf("%q became %q", text, got)
			}
		}
	})
}

func frame(kind byte, payload string) string {
	return string(frameHeader(kind, len(payload))) + payload
}

// payloads joins the payloads of all frames.
func payloads(frames io.Reader) string {
	var all strings.Builder
	for {
		_, size, err := readFrameHeader(frames)
		if err != nil {
			return all.String()
		}
		_, _ = io.CopyN(&all, frames, int64(size))
	}
}

func TestScrubFrames(t *testing.T) {
	long := strings.Repeat(".", maxFragment-9)
	frames := frame(0x01, "a "+realValue[:9]) + frame(0x89, realValue) + frame(0x80, realValue[9:]) + frame(0x82, long+realValue) + frame(0xC1, "compressed")
	var out bytes.Buffer
	_ = scrubFrames(&out, strings.NewReader(frames), newScrubber(realValue))
	if got := payloads(&out); got != "a "+masked+masked+long+masked {
		t.Errorf("got %q", strings.ReplaceAll(got, ".", ""))
	}
}

func FuzzScrubFrames(f *testing.F) {
	f.Add(frame(0x01, realValue[:9]) + frame(0x80, realValue[9:]))
	s := newScrubber(realValue)
	f.Fuzz(func(t *testing.T, frames string) {
		var out bytes.Buffer
		_ = scrubFrames(&out, strings.NewReader(frames), s)
		for out.Len() > 0 {
			_, size, err := readFrameHeader(&out)
			if payload := out.Next(int(size)); err != nil || len(payload) != int(size) || bytes.Contains(payload, []byte(realValue)) {
				t.Fatalf("wrote %q, %v", payload, err)
			}
		}
	})
}

func BenchmarkScrub(b *testing.B) {
	random := make([]byte, 96<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	text, s := []byte(base64.StdEncoding.EncodeToString(random)), newScrubber(realValue)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		s.mask(text)
	}
}
