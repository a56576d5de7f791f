package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"linde.example/linde/internal/testkit"
)

func init() { testkit.SeedProperties() }

// FuzzParse holds the quick cutter to the standard library on all valid text.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":"\\","b":["}\"",{"c":null}] , "d" : -1e3}`, `{"a":1,"A":2}`, `[[],{}]`, `{"a":"`, `{"id":1,"method":"m"}`, `{"a":1,}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		_, _ = decode(bytes.Clone(text))
		v, err := parse(text, 2)
		if !valid(text) {
			return
		}
		if errors.Is(err, errSyntax) {
			t.Fatal("valid text was refused")
		}
		var want map[string]json.RawMessage
		if err != nil || json.Unmarshal(text, &want) != nil {
			return
		}
		if len(v.members) != len(want) {
			t.Fatalf("%d members, want %d", len(v.members), len(want))
		}
		for name, raw := range want {
			if got := v.get(name).raw; !bytes.Equal(got, raw) {
				t.Fatalf("%q is %s, want %s", name, got, raw)
			}
		}
	})
}

func TestLinesComeBackWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text, got []byte
		for _, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 100, 65535, 65536, 200_000}), 0, 5).Draw(t, "sizes") {
			text = append(append(text, bytes.Repeat([]byte("x"), size)...), '\n')
		}
		text = append(text, rapid.SampledFrom([]string{"", "last"}).Draw(t, "end")...)
		for lines := (lineReader{from: iotest.HalfReader(bytes.NewReader(text))}); ; {
			line, err := lines.next()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil || bytes.Contains(line[:len(line)-1], []byte("\n")) {
				t.Fatalf("not one line: %v", err)
			}
			got = append(got, line...)
		}
		if !bytes.Equal(got, text) {
			t.Fatal("the lines differ from the text")
		}
	})
}

func TestEventsBecomeLines(t *testing.T) {
	var got []string
	err := readEvents(strings.NewReader("\ufeffdata: {\r\ndata:}\r\n\r\n: comment\n\nid: 1\ndata:\n\nevent: message\ndata: []\n\ndata: torn"), func(text []byte) bool {
		got = append(got, strings.ReplaceAll(string(text), " ", ""))
		return true
	})
	if err != nil || strings.Join(got, "|") != "{}|[]" {
		t.Errorf("%q, %v", got, err)
	}
}
