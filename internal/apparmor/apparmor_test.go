package apparmor

import (
	"strings"
	"testing"
)

func TestProfileIsForOneBinary(t *testing.T) {
	names := map[string]bool{}
	for _, binary := range []string{Packaged, "/usr/local/bin/linde", "/home/año nuevo/go/bin/linde"} {
		p, err := For(binary)
		if err != nil || names[p.Name] || !strings.Contains(p.Text, "profile "+p.Name+` "`+binary+`" `) {
			t.Errorf("%s: %+v, %v", binary, p, err)
		}
		names[p.Name] = true
	}
	for _, binary := range []string{"/opt/**", "/opt/{a,b}/linde", "/@{HOME}/linde", "/opt/[a-z]", `/a" { } profile b "/b`, "/a\nb", `/a\052`, "/a\xff"} {
		if p, err := For(binary); err == nil {
			t.Errorf("%q gave\n%s", binary, p.Text)
		}
	}
}
