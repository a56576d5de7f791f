package starter

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/testkit"
)

func TestOnlyHostAndPortAreKept(t *testing.T) {
	for text, want := range map[string]string{
		"https://user:secret@Mirror.test/a?token=secret": "mirror.test",
		"sparse+https://mirror.test:8443/index/":         "mirror.test:8443",
		"http://[::1]:3000":                              "[::1]:3000",
		"https://secret/more@mirror.test/":               "",
		"https://a\"\nb/":                                "",
		"file:///srv/mirror":                             "",
		"direct":                                         "",
	} {
		if got, ok := hostOf(text); ok != (want != "") || ok && got.String() != want {
			t.Errorf("hostOf(%q) = %v, %v; want %q", text, got, ok, want)
		}
	}
}

func TestEveryCommentedExampleLoads(t *testing.T) {
	home := testkit.TempDir(t)
	dirs := operator.Dirs{Home: home, Config: filepath.Join(home, "config"), State: filepath.Join(home, "state")}
	example := regexp.MustCompile(`(?m)^# (\w+ = |\[)`)
	for _, text := range []string{Text(nil), example.ReplaceAllString(Text(nil), "$1")} {
		testkit.Must(t, Create(policy.UserFile(dirs), text))
		_, err := policy.Load(policy.Sources{Dirs: dirs, Workspace: filepath.Join(home, "repo")})
		testkit.Must(t, err)
		testkit.Must(t, os.Remove(policy.UserFile(dirs)))
	}
}
