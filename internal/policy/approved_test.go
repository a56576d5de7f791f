package policy

import (
	"os"
	"path/filepath"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/operator"
)

func TestApprovedHostLiftsOnlyAnAsk(t *testing.T) {
	const approved = "[repositories.\"/code/app\".approved]\nhost.\"API.Example\" = \"remote\"\n"
	for _, c := range []struct {
		name, organization, user, workspace string
		port                                uint16
		want                                action.Verdict
	}{
		{"as approved", "", approved, "/code/app", 443, action.Allow},
		{"another port", "", approved, "/code/app", 22, action.Ask},
		{"another repository", "", approved, "/code/other", 443, action.Ask},
		{"denied", "", "network.deny = [\"api.example\"]\n" + approved, "/code/app", 443, action.Deny},
		{"the organization asks", "network.otherwise = \"ask\"\n", approved, "/code/app", 443, action.Ask},
	} {
		sources := Sources{
			Dirs:         operator.Dirs{Home: t.TempDir(), Config: t.TempDir(), State: t.TempDir()},
			Organization: filepath.Join(t.TempDir(), "policy.toml"), Workspace: c.workspace,
		}
		for file, text := range map[string]string{sources.Organization: c.organization, UserFile(sources.Dirs): c.user} {
			if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		p, err := Load(sources)
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Judge(action.Action{Kind: action.Connect, Effect: action.Remote, Target: "api.example", Port: c.port}); got.Verdict != c.want {
			t.Errorf("%s: %+v", c.name, got)
		}
	}
}
