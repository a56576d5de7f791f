package builtin_test

import (
	"os"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/catalog/builtin"
	"linde.example/linde/internal/testkit"
)

func TestToolsThatActRemotely(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/remote.txt")
	testkit.Must(t, err)
	tools := catalog.New(builtin.Source())
	var want action.Effect
	for line := range strings.Lines(string(text)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			testkit.Must(t, want.UnmarshalText([]byte(strings.Trim(line, "[]"))))
		default:
			call := catalog.Call{Dir: "/work/shop"}
			call.Argv, err = shell.Fields(line, func(string) string { return "" })
			testkit.Must(t, err)
			for strings.Contains(call.Argv[0], "=") {
				call.Env, call.Argv = append(call.Env, call.Argv[0]), call.Argv[1:]
			}
			if got := effectWithChildren(t, tools, call); got != want {
				t.Errorf("%s: %v, want %v", line, got, want)
			}
		}
	}
}

func effectWithChildren(t *testing.T, tools *catalog.Catalog, call catalog.Call) action.Effect {
	t.Helper()
	result, err := tools.Match(call, &catalog.Place{Workspace: "/work/shop", Home: "/home/me"})
	if err != nil {
		t.Errorf("%q: %v", call.Argv, err)
	}
	effect := result.Action.Effect
	for _, run := range result.Runs {
		if run.Language == "" {
			effect = effect.Graver(effectWithChildren(t, tools, run.Call))
		}
	}
	return effect
}

func TestAlegraStampsByItsBody(t *testing.T) {
	t.Parallel()
	const stamped = `{"stamp": {"generateStamp": true}}`
	place := &catalog.Place{Workspace: "/work", ReadFile: func(path string) ([]byte, error) {
		return []byte(map[string]string{"/work/final.json": stamped, "/work/plain.json": "{}"}[path]), nil
	}}
	for args, want := range map[string]action.Effect{
		"-f final.json": action.Irreversible, "-f -": action.Irreversible, "-f final.json --draft": action.Remote, "-f plain.json": action.Remote,
	} {
		call := catalog.Call{Argv: strings.Fields("alegra invoices create " + args), Dir: "/work", Stdin: stamped}
		result, err := catalog.New(builtin.Source()).Match(call, place)
		if err != nil || result.Action.Effect != want {
			t.Errorf("%s: %v, %v; want %v", args, result.Action.Effect, err, want)
		}
	}
}
