package policy

import (
	"slices"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/testkit"
)

const toolText = "[tools.a]\nhosts = ['API.example']\nprivate = ['localhost:5432']\nenv = ['TOKEN']\nfiles = ['~/.ssh']\n"

func TestAToolsHostsAreItsAlone(t *testing.T) {
	by := func(key string, a action.Action) action.Action {
		a.Secret = key
		return settled(action.Allow, a)
	}
	api, database := connect("api.example", 443), private("localhost", 5432)
	for name, c := range map[string]struct {
		layers texts
		action action.Action
		want   action.Verdict
	}{
		"the tool":                   {texts{user: toolText + "[network]\notherwise = 'deny'"}, by("tools.a", api), action.Allow},
		"the task":                   {texts{user: toolText}, api, action.Ask},
		"the tool, privately":        {texts{user: toolText}, by("tools.a", database), action.Allow},
		"the task, privately":        {texts{user: toolText}, database, action.Deny},
		"another tool, privately":    {texts{user: toolText}, by("tools.b", database), action.Deny},
		"a host that turns private":  {texts{user: toolText}, by("tools.a", private("api.example", 443)), action.Deny},
		"another layer's open list":  {texts{session: toolText, user: "network.allow = []"}, by("tools.a", api), action.Allow},
		"the organization's ceiling": {texts{user: toolText, organization: "network.allow = []"}, by("tools.a", api), action.Deny},
		"the repository's deny":      {texts{user: toolText, repository: "network.deny = ['*']"}, by("tools.a", api), action.Deny},
	} {
		if got := newFixture(t).load(c.layers).Judge(c.action); got.Verdict != c.want {
			t.Errorf("%s: got %+v, want %v", name, got, c.want)
		}
	}
}

func TestAToolsCredentialsStayOutOfTheTask(t *testing.T) {
	f := newFixture(t)
	e := f.load(texts{user: toolText + "[env]\npass = ['TOKEN']"}).Effective()
	if len(e.Env.Pass) > 0 || len(e.Private) > 0 || !slices.Contains(e.Deny, f.path("~/.ssh")) {
		t.Errorf("got %+v", e)
	}
	for field, want := range map[string]string{
		"files = ['~/repo/kubeconfig']": "overlaps the workspace",
		"files = ['~/.config']":         "linde's own",
		"env = ['PATH']":                "of its own",
		"hosts = ['*']":                 "too wide",
		"workspace = 'write'":           "none, read",
		"host = []":                     `did you mean "hosts"?`,
	} {
		if _, err := f.try(texts{user: "[tools.a]\n" + field}); err == nil {
			t.Errorf("%s was accepted", field)
		} else {
			testkit.Contains(t, err.Error(), ":2: ", want)
		}
	}
}
