package hook

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog/builtin"
	"linde.example/linde/internal/host"
	"linde.example/linde/internal/mediator"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/session"
	"linde.example/linde/internal/workspace"
)

// Place returns linde's guard for a host and scope, with no options yet: enough to find or remove it.
func Place(h *host.Host, scope host.Scope, dirs operator.Dirs) (*host.Guard, error) {
	binary, err := host.StableBinary("linde")
	if err != nil {
		return nil, err
	}
	g := &host.Guard{
		Host: h, Scope: scope, Owner: "linde", Command: []string{binary, "hook", "--host", h.Name},
		Home: dirs.Home, Records: filepath.Join(dirs.State, "guard"),
	}
	// Hosts name their files by HOME as it is written.
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		g.Home = filepath.Clean(home)
	}
	w, err := workspace.Find(".", dirs)
	if err == nil {
		defer w.Close()
		// A plain folder such as /etc or ~/.config may hold the very settings, and is no project.
		if w.GitDir != "" || scope == host.Project || !operator.Within(w.Root, h.UserDir(dirs.Home)) && scope == host.User {
			g.Project = w.Root
		}
	} else if scope == host.Project {
		return nil, err
	}
	return g, nil
}

// Configure completes a guard from Place. Native rules follow the organization's and the user's policy.
func Configure(g *host.Guard, options host.Options, dirs operator.Dirs) error {
	g.Options = options
	s, err := session.LoadAt(dirs, "", policy.Flags{})
	if err != nil {
		return err
	}
	defer s.Close()
	judge := func(a action.Action) action.Verdict {
		switch {
		case options.AllWrites && a.Effect != action.Read:
			return action.Deny
		case g.Scope == host.Managed: // one user's policy is not every user's
			return a.Effect.Default()
		}
		return mediator.Check(s.Policy, a).Verdict
	}
	tools := builtin.Open(dirs)
	for _, name := range options.Tools {
		tool, err := tools.Tool(name)
		if tool == nil {
			return cmp.Or(err, action.WithHint(fmt.Errorf("%s is not in the catalog", name), "run `linde tool learn "+name+"`"))
		}
		g.Rules = append(g.Rules, host.Rules(tool, judge)...)
	}
	again := []string{"linde", "guard", "--host", g.Host.Name}
	if g.Scope != host.User {
		again = append(again, "--scope", string(g.Scope))
	}
	g.Again = host.ShellWords(append(append(again, options.Flags()...), "--write")...)
	if g.Scope == host.Managed {
		g.Command = append(g.Command, "--account")
	} else {
		g.Command = append(g.Command, "--home", dirs.Home, "--config", dirs.Config, "--state", dirs.State)
	}
	// The hook gets only what it acts on, since Codex must trust it anew after any change.
	if options.ReadOnly = false; !options.AllWrites && !options.Only {
		options.Tools = nil
	}
	g.Command = append(g.Command, options.Flags()...)
	return nil
}
