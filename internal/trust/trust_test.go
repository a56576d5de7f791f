package trust

import (
	"bufio"
	"bytes"
	"maps"
	"strings"
	"testing"

	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/workspace"
)

func TestWhatChangesTrust(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		script, dir string
		want        State
	}{
		{"echo x >main.go; touch AGENTS.md; git add -A; git commit -qm x", ".", Trusted},
		{"true", "sub", Trusted},
		{"echo x >>AGENTS.md", ".", Changed},
		{"rm AGENTS.md", ".", Changed},
		{"echo {} >.mcp.json", ".", Changed},
		{"echo x >>sub/.envrc", ".", Changed},
		{"rm -r sub", ".", Changed},
		{"echo x >>linked", ".", Changed},
		{"mkdir -p new/deep; echo {} >new/.mcp.json", "new/deep", Changed},
		{"mkdir .claude; ln -s . .claude/hooks", ".", Changed},
		{"sed -i '1s/1/2/' ~/.local/state/linde/trust/*", ".", Changed},
		{"cp -a . ../copy", "../copy", Untrusted},
		{"git add -A; git commit -qm x; git worktree add -q ../tree", "../tree", Untrusted},
		{"cp -a . ../copy; rm -rf ../copy/.git; echo gitdir: $PWD/.git >../copy/.git", "../copy", Untrusted},
		{"cp -a . ../copy; echo $PWD/.git >../copy/.git/commondir", "../copy", Untrusted},
	} {
		t.Run(c.script, func(t *testing.T) {
			t.Parallel()
			m := testkit.NewMachine(t)
			dirs := operator.Dirs{Home: m.Home, State: m.State()}
			find := func(dir string) *workspace.Workspace {
				w, err := workspace.Find(m.Path(dir), dirs)
				testkit.Must(t, err)
				t.Cleanup(func() { w.Close() })
				return w
			}
			m.Sh("mkdir sub; echo a | tee AGENTS.md linked sub/.envrc; ln -s linked .envrc")
			w := find(".")
			files, _ := w.SpecialFilesIn(".")
			nested, _ := w.SpecialFilesIn("sub")
			testkit.Must(t, Take(w, append(files, nested...)).Save(dirs))
			m.Sh(c.script)
			if got := Of(dirs, find(c.dir)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func FuzzPinRoundTrip(f *testing.F) {
	f.Add("/a\nb", "x\"\n\nsha256:1 \"y\"", "\xff\n")
	f.Fuzz(func(t *testing.T, root, name, text string) {
		pin := &Pin{root, map[string]string{name: "sha256:0"}, map[string]string{"sha256:0": text}}
		got, ok := decode(bufio.NewReader(bytes.NewReader(pin.encode())), root, true)
		if !ok || !maps.Equal(got.digests, pin.digests) || !maps.Equal(got.texts, pin.texts) {
			t.Errorf("%q became %v", pin.encode(), got)
		}
		decode(bufio.NewReader(strings.NewReader(header(root)+text)), root, true)
	})
}
