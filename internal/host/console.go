package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
)

// A Console does the work of a guard command, and tells a person how it went.
type Console struct{ Stdout, Stderr io.Writer }

// Print shows what Install would add.
func (c Console) Print(g *Guard) {
	for _, snippet := range g.Snippets() {
		c.snippet(snippet)
	}
	c.gaps(g)
	display.Say(c.Stderr, "hint: to merge this into your settings, run `%s`", g.Again)
}

func (c Console) snippet(snippet Snippet) {
	fmt.Fprintf(c.Stdout, "# %s\n%s\n", display.Text(snippet.Path), snippet.Text)
}

func (c Console) gaps(g *Guard) {
	for _, gap := range g.Gaps() {
		display.Say(c.Stderr, "note: %s", gap)
	}
}

// report says what became of each file, and fails if one was left alone.
func (c Console) report(outcomes []Outcome, changed string) error {
	left := 0
	for _, o := range outcomes {
		switch {
		case o.Err != nil:
			left++
			display.Say(c.Stderr, "left %s alone: %v", o.Path, o.Err)
			if o.Addition != "" {
				c.snippet(Snippet{Path: o.Path, Text: o.Addition})
			}
		case o.Changed:
			display.Say(c.Stderr, "%s %s", changed, o.Path)
		default:
			display.Say(c.Stderr, "%s is up to date", o.Path)
		}
		if len(o.Yielded) > 0 {
			display.Say(c.Stderr, "note: kept your own value of %s; the hook covers it", strings.Join(o.Yielded, ", "))
		}
	}
	if left > 0 {
		return action.WithHint(fmt.Errorf("%s could not be changed", display.Count(left, "file")), "correct that and run this again, or make the change by hand")
	}
	return nil
}

// Install installs g and tests it.
func (c Console) Install(ctx context.Context, g *Guard) error {
	if earlier, installed, _ := g.Installed(); installed && !slices.Equal(earlier.Flags(), g.Flags()) && len(earlier.Flags()) > 0 {
		display.Say(c.Stderr, "this replaces the guard that had %s", ShellWords(earlier.Flags()...))
	}
	outcomes, err := g.Install()
	if err := errors.Join(err, c.report(outcomes, "wrote")); err != nil {
		return err
	}
	c.gaps(g)
	if g.Scope == Project {
		display.Say(c.Stderr, "note: the hook names this machine's paths, so each person who shares the file must run `%s`", g.Again)
	}
	if g.Scope == Managed {
		display.Say(c.Stderr, "note: every user must be able to run %s, and none to change it", g.Command[0])
	}
	if err := errors.Join(g.Current(), g.SelfTest(ctx)); err != nil {
		return fmt.Errorf("the self-test failed: %w", err)
	}
	if err := g.SwitchedOff(); err != nil {
		return action.WithHint(fmt.Errorf("the guard is installed, but its hook will not run here: %w", err), "change that, then check with `"+g.Again+"`")
	}
	display.Say(c.Stderr, "the self-test passed; %s is guarded from its next start", g.Host.Title)
	return nil
}

// Remove takes g out.
func (c Console) Remove(g *Guard) error {
	_, recorded, _ := g.Installed()
	outcomes, err := g.Remove()
	if err := errors.Join(err, c.report(outcomes, "took the guard out of")); err != nil {
		return err
	}
	switch {
	case len(outcomes) == 0:
		display.Say(c.Stderr, "the %s settings of %s hold no guard", g.Scope, g.Host.Title)
	case !recorded:
		display.Say(c.Stderr, "note: %s has no record of this guard, so any rules among your own settings were left", g.Owner)
	case g.Host.Name == CodexName:
		display.Say(c.Stderr, "note: Codex trusts a hook by its position, so any that you added after %s's must be trusted again", g.Owner)
	}
	return nil
}
