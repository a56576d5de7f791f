package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/testkit"
)

// A fixture is a home folder with a workspace in it, and a place for each layer.
type fixture struct {
	t testing.TB
	Sources
	root string
}

// texts holds the layers of one case. An empty text is no file.
type texts struct{ organization, user, session, repository string }

func newFixture(t testing.TB) *fixture {
	root := testkit.TempDir(t)
	home := filepath.Join(root, "home")
	f := &fixture{t: t, root: root, Sources: Sources{
		Dirs:         operator.Dirs{Home: home, Config: home + "/.config/linde", State: home + "/.local/state/linde"},
		Organization: root + "/etc/policy.toml",
		Workspace:    home + "/repo",
	}}
	for _, dir := range []string{"~/repo", "~/data/public", "~/database", "~/scratch", "~/.ssh", f.Dirs.State} {
		testkit.Must(t, os.MkdirAll(f.path(dir), 0o755))
	}
	return f
}

func (f *fixture) path(name string) string {
	path, _ := (&Policy{sources: f.Sources}).expand(name, f.Workspace)
	return path
}

func (f *fixture) write(name, text string) {
	testkit.Must(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	testkit.Must(f.t, os.WriteFile(f.path(name), []byte(text), 0o644))
}

func (f *fixture) link(name, target string) {
	testkit.Must(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	testkit.Must(f.t, os.Symlink(f.path(target), f.path(name)))
}

func (f *fixture) try(layers texts) (*Policy, error) {
	sources, session := f.Sources, f.root+"/session.toml"
	for file, text := range map[string]string{
		f.Organization: layers.organization, UserFile(f.Dirs): layers.user, session: layers.session, RepositoryFile: layers.repository,
	} {
		if text == "" {
			os.Remove(f.path(file))
		} else {
			f.write(file, text)
		}
	}
	if layers.session != "" {
		sources.Flags.Policy = session
	}
	return Load(sources)
}

func (f *fixture) load(layers texts) *Policy {
	f.t.Helper()
	p, err := f.try(layers)
	testkit.Must(f.t, err)
	return p
}

func (f *fixture) refuses(wanted ...string) {
	f.t.Helper()
	_, err := Load(f.Sources)
	if err == nil {
		f.t.Fatalf("loaded; want %q", wanted)
	}
	testkit.Contains(f.t, err.Error(), wanted...)
}

// command builds an action from "words | operands and flags". A flag is
// written with all its spellings and its value: --force,-f=yes.
func command(effect action.Effect, text string) action.Action {
	words, rest, _ := strings.Cut(text, "|")
	cmd := action.Command{Words: strings.Fields(words), Argv: strings.Fields(words + rest)}
	cmd.Words[0] = filepath.Base(cmd.Words[0])
	for _, arg := range strings.Fields(rest) {
		if names, value, _ := strings.Cut(arg, "="); arg[0] == '-' {
			cmd.Flags = append(cmd.Flags, action.Flag{Names: strings.Split(names, ","), Value: value})
		} else {
			cmd.Operands = append(cmd.Operands, arg)
		}
	}
	return action.Action{Kind: action.Exec, Effect: effect, Command: cmd}
}

func connect(host string, port uint16) action.Action {
	return action.Action{Kind: action.Connect, Effect: action.Remote, Target: host, Port: port}
}

func private(host string, port uint16) action.Action {
	a := connect(host, port)
	a.Private = true
	return a
}

func variable(name string) action.Action { return action.Action{Kind: action.PassEnv, Target: name} }

func as(kind action.Kind, a action.Action) action.Action {
	a.Kind = kind
	return a
}

func settled(verdict action.Verdict, a action.Action) action.Action {
	a.Settled = &action.Ruling{Verdict: verdict, Rule: action.Rule{Layer: Default, Text: "settled"}, Hint: "the surface's own"}
	return a
}
