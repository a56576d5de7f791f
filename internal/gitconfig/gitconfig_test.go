package gitconfig

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"linde.example/linde/internal/testkit"
)

func init() { testkit.SeedProperties() }

var samples = []string{
	"\xef\xbb\xbf[Core]\r\n\tBare\r\n\tEditor = vi  -n ; note\r\n",
	"[a] x = 1\n[b]y=\"#\\\"\\n\" z\\\n  w  \n# [c]\nk=",
	"[remote \"Or\\\"i.gin\"]url=x\n[Branch.Main]remote=o\n[a.B \"C\"]k=v\n[core \"\"]pager=x",
	"[a]\nk=v # note \\\n[core]\nfsmonitor=x\n",
	"[a]\nk=v\\\n[core]\nfsmonitor=x\\",
	"[a]\r[b]\rk=\"v\r\"",
}

// agreesWithGit checks that git reads text as entries.
func agreesWithGit(t interface{ Fatalf(string, ...any) }, text string, entries []Entry) {
	git := exec.Command("git", "config", "--file", "-", "--no-includes", "--list", "-z")
	git.Dir, git.Env, git.Stdin = "/", []string{"GIT_CONFIG_NOSYSTEM=1"}, strings.NewReader(text)
	out, err := git.Output()
	var ours strings.Builder
	for _, e := range entries {
		ours.WriteString(e.Name())
		if !e.Bare {
			ours.WriteString("\n" + e.Value)
		}
		ours.WriteByte(0)
	}
	// Before 2.45, git turns each unquoted blank inside a value into a space.
	blanks := strings.NewReplacer("\t", " ", "\r", " ")
	if err != nil || blanks.Replace(string(out)) != blanks.Replace(ours.String()) {
		t.Fatalf("%q: git reads %q (%v), we read %q", text, out, err, ours.String())
	}
}

func TestAgreesWithGit(t *testing.T) {
	testkit.Need(t, "git")
	for _, text := range samples {
		entries, err := Parse([]byte(text))
		testkit.Must(t, err)
		agreesWithGit(t, text, entries)
		agreesWithGit(t, string(Format(entries)), entries)
	}
	pieces := rapid.SampledFrom([]string{"[b]", `[B "c"]`, "\nk=", "\n", "\r\n", "\r", " ", "\t", `""`, `"`, "\\\n", `\\`, "#", ";", "v", "="})
	rapid.Check(t, func(t *rapid.T) {
		text := "[a]k=" + strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		if entries, err := Parse([]byte(text)); err == nil {
			agreesWithGit(t, text, entries)
		}
	})
}

func TestErrorsNameTheLine(t *testing.T) {
	for _, text := range []string{"\nk=v", "\n[a", "[a]\nk=\"v\n", "[a]\nk=\\q", "\n[a b]", "[a]\n1=2", "\n[]"} {
		if _, err := Parse([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestFormatLeavesOutWhatWouldBreakOut(t *testing.T) {
	if out := Format([]Entry{{Section: "a", Subsection: "\"]\n[core", Key: "k"}, {Section: "a]", Key: "k"}, {Section: "a", Key: "k=1\nj"}}); len(out) > 0 {
		t.Errorf("wrote %q", out)
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, text := range samples {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		entries, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(Format(entries)); err != nil || !slices.Equal(entries, again) {
			t.Fatalf("%+v became %+v (%v)", entries, again, err)
		}
	})
}
