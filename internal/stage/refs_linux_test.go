package stage

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzPackedRefs(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add([]byte("# pack-refs with: peeled\n"+id+" refs/tags/v1\n^"+id+"\n"+id+" refs/heads/main\n"), "refs/tags/v1")
	f.Add([]byte(id+" refs/../hooks/pre-commit\n"+id+" config\n"+id+" refs/heads/x"), "refs/heads/x")
	f.Fuzz(func(t *testing.T, packed []byte, deleted string) {
		before, after := parsePacked(packed), parsePacked(withoutRefs(packed, map[string]bool{deleted: true}))
		for name, r := range before {
			if !strings.HasPrefix(filepath.Join("/git", name), "/git/refs/") {
				t.Errorf("%q leads out of refs", name)
			}
			if (after[name] == r) == (name == deleted) {
				t.Errorf("deleting %q made %q %v", deleted, name, after[name])
			}
		}
	})
}
