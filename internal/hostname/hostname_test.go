package hostname

import (
	"net"
	"net/url"
	"strings"
	"testing"
)

func TestCanonical(t *testing.T) {
	for name, want := range map[string]string{
		"Example.COM.": "example.com", "_srv.a-b.example": "_srv.a-b.example", "localhost": "localhost",
		"xn--bcher-kva.example": "xn--bcher-kva.example", "1.example": "1.example", "example.0xg": "example.0xg",
		"192.0.2.1": "192.0.2.1", "192.0.2.1.": "192.0.2.1", "[2001:DB8:0::1]": "2001:db8::1", "::ffff:c000:201": "192.0.2.1",
	} {
		if got, err := Canonical(name); got != want || err != nil {
			t.Errorf("Canonical(%q) = %q, %v; want %q", name, got, err, want)
		}
	}
	for _, name := range []string{
		"", ".", "a..b", ".a", "a..", "[example.com]", "[192.0.2.1]", "example.com:80", "a b", "a\x00.b", "a\n", "a@b", "a/b", `a\.b`,
		"a%2eb", "*.a", "-a.b", "b\u00fccher.example", "\u212a.example", "a\u3002b", "fe80::1%eth0", "[::1", "0x7f.1", "0X7F000001", "2130706433",
		"127.1", "010.0.0.1", "1.2.3.4.5", "a.1", strings.Repeat("a", 64) + ".b", strings.Repeat("a.", 127) + "a",
	} {
		if got, err := Canonical(name); err == nil {
			t.Errorf("Canonical(%q) = %q, want a refusal", name, got)
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, host string
		port          uint16
		match, bars   bool
	}{
		{"Example.com.", "example.com", 443, true, true},
		{"example.com", "example.com", 80, true, true},
		{"example.com", "example.com", 22, false, true},
		{"example.com", "example.com", 0, false, true},
		{"example.com", "a.example.com", 443, false, false},
		{"example.com", "example.com.evil.test", 443, false, false},
		{"example.com:22", "example.com", 22, true, true},
		{"example.com:22", "example.com", 443, false, false},
		{"example.com:*", "example.com", 9, true, true},
		{"*.example.com", "a.b.example.com", 443, true, true},
		{"*.example.com", "example.com", 443, false, false},
		{"*.example.com", "badexample.com", 443, false, false},
		{"*", "example.com", 443, true, true},
		{"*", "192.0.2.1", 443, false, true},
		{"*:*", "2001:db8::1", 443, false, true},
		{"2001:db8:0::1", "2001:db8::1", 443, true, true},
		{"[::ffff:192.0.2.1]:22", "192.0.2.1", 22, true, true},
	} {
		p, err := ParsePattern(c.pattern)
		if match, bars := p.Match(c.host, c.port), p.Bars(c.host, c.port); err != nil || match != c.match || bars != c.bars {
			t.Errorf("%+v: match %v, bars %v, %v", c, match, bars, err)
		}
	}
	if (Pattern{}).Match("", 443) {
		t.Error("the zero Pattern matches")
	}
	for _, text := range []string{"", ":80", "a:", "a:0", "a:65536", "a:http", "https://a", "10.0.0.0/8", "*a.b", "a.*.b", "*.", "*.0.2.1", "*.192.0.2.1", "[a.b]:80", "u:p@a"} {
		if p, err := ParsePattern(text); err == nil {
			t.Errorf("ParsePattern(%q) = %v, want a refusal", text, p)
		}
	}
}

// A name is refused, or every later reader sees the name that was matched.
func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{"Example.com.", "[::ffff:1.2.3.4]", "0x7f.1", "fe80::1%1", "a\x00b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		host, err := Canonical(name)
		if err != nil {
			return
		}
		if again, err := Canonical(host); again != host {
			t.Fatalf("%q became %q, then %q: %v", name, host, again, err)
		}
		if u, err := url.Parse("https://" + net.JoinHostPort(host, "1")); err != nil || u.Hostname() != host {
			t.Fatalf("a URL parser reads %q as %v: %v", host, u, err)
		}
		if isAddress(host) != (net.ParseIP(host) != nil) {
			t.Fatalf("%q is an address to only one reader", host)
		}
	})
}

func FuzzPattern(f *testing.F) {
	for _, seed := range []string{"*.Example.com:22", "[::1]:*", "*", "::1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ParsePattern(text)
		if err != nil {
			return
		}
		if again, err := ParsePattern(p.String()); again != p {
			t.Fatalf("%q became %v, then %v: %v", text, p, again, err)
		}
		if !p.Match(p.Sample()) || !p.Bars(p.Sample()) {
			t.Fatalf("%v misses its own sample", p)
		}
	})
}
