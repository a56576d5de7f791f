package learn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/verb"
)

// tool turns the tree into the catalog of the program called name. Whatever
// the tree does not list is asked, since hidden commands and flags still work.
func (t *Tree) tool(name string) (*catalog.Command, error) {
	if t.Method == OwnCatalog {
		return ownCatalog(name, t.Catalog)
	}
	if t.Root == nil {
		return nil, errNoCommands
	}
	tool := &catalog.Command{Name: name, Traits: catalog.Remote}
	if t.Root.depth() > maxDepth {
		return nil, errTooDeep
	}
	describe(tool, t.Root, nil, nil)
	if len(tool.Commands) == 0 {
		return nil, errNoCommands
	}
	if t.Root.singleDash() {
		tool.Traits |= catalog.SingleDash
	}
	return tool, nil
}

// ownCatalog takes a program's word on itself, and on nothing else.
func ownCatalog(name, text string) (*catalog.Command, error) {
	tools, err := catalog.Parse("its catalog", text)
	if err != nil {
		return nil, err
	}
	if len(tools) != 1 {
		return nil, fmt.Errorf("its catalog describes %d programs", len(tools))
	}
	tool := tools[0]
	tool.Name, tool.Aliases = name, nil
	tool.Walk(func(path []*catalog.Command) {
		c := path[len(path)-1]
		c.Spawns, c.Like, c.Special = nil, nil, ""
	})
	return tool, nil
}

// describe gives into the flags and subcommands of from. inherited holds the
// flags of the commands above, and verbAbove the effect of the nearest verb there.
func describe(into *catalog.Command, from *Command, inherited []catalog.Flag, verbAbove *action.Effect) {
	for _, f := range from.Flags {
		addFlag(into, f, inherited)
	}
	inherited = append(slices.Clip(inherited), into.Flags...)
	taken := map[string]bool{}
	var kept []*Command
	for _, c := range from.Commands {
		if c != nil && isName(c.Name) && !taken[c.Name] {
			taken[c.Name], kept = true, append(kept, c)
		}
	}
	for _, c := range kept {
		child := &catalog.Command{Name: c.Name, About: oneLine(c.Summary)}
		for _, alias := range c.Aliases {
			if isName(alias) && !taken[alias] {
				taken[alias], child.Aliases = true, append(child.Aliases, alias)
			}
		}
		effect, known := verb.Command(c.Name, c.Aliases, c.Summary, verbAbove)
		// A group that is itself a verb, such as "apply", may act when it stands alone.
		if len(c.Commands) == 0 || known && effect != action.Read {
			child.Effect, child.Stated, child.Guessed = effect, true, true
		}
		if c.Stated != nil {
			child.Effect, child.Stated, child.Guessed = *c.Stated, true, false
		}
		verbHere := verbAbove
		if _, isVerb := verb.Effect(c.Name); isVerb {
			verbHere = &effect
		}
		describe(child, c, inherited, verbHere)
		into.Commands = append(into.Commands, child)
	}
}

func addFlag(c *catalog.Command, f Flag, inherited []catalog.Flag) {
	flag := catalog.Flag{About: oneLine(f.Summary)}
	for _, name := range f.Names {
		if isFlagName(name) && !hasFlag(c.Flags, name) && !slices.Contains(flag.Names, name) {
			flag.Names = append(flag.Names, name)
		}
	}
	if len(flag.Names) == 0 {
		return
	}
	slices.SortStableFunc(flag.Names, func(a, b string) int { return cmp.Compare(min(len(b), 3), min(len(a), 3)) })
	if f.Value != NoValue {
		flag.Values, flag.Optional = 1, f.Value == OptionalValue
		if f.Role == catalog.Int || f.Role == catalog.Number || f.Role == catalog.List {
			flag.Role = f.Role
		}
	}
	on := catalog.Condition{Subjects: flag.Names[:1]}
	if effect := f.effect(flag.Names[0]); c.Stated && effect.Graver(c.Effect) != c.Effect {
		c.Rules = append(c.Rules, catalog.Rule{When: []catalog.Condition{on}, Outcome: catalog.Outcome{Effect: effect}})
	}
	if slices.ContainsFunc(inherited, func(g catalog.Flag) bool { return slices.Equal(g.Names, flag.Names) && g.Values == flag.Values }) {
		return
	}
	c.Flags = append(c.Flags, flag)
	if f.Value == NoValue && f.Stated == nil && slices.Contains([]string{"--dry-run", "--dryrun", "-dry-run"}, flag.Names[0]) {
		c.Previews = append(c.Previews, on)
	}
}

// effect is the least that a call with this flag does.
func (f Flag) effect(name string) action.Effect {
	switch {
	case f.Stated != nil:
		return *f.Stated
	case f.Value != NoValue:
		return action.Read
	default:
		return verb.Switch(name)
	}
}

func hasFlag(flags []catalog.Flag, name string) bool {
	return slices.ContainsFunc(flags, func(f catalog.Flag) bool { return slices.Contains(f.Names, name) })
}

func (c *Command) depth() (deepest int) {
	for _, child := range c.Commands {
		if child != nil {
			deepest = max(deepest, 1+child.depth())
		}
	}
	return deepest
}

// singleDash reports whether the program spells long flags as Go's flag package does.
func (c *Command) singleDash() bool {
	single, double := c.countLongFlags()
	return single > double
}

func (c *Command) countLongFlags() (single, double int) {
	if c == nil {
		return 0, 0
	}
	for _, f := range c.Flags {
		for _, name := range f.Names {
			if strings.HasPrefix(name, "--") {
				double++
			} else if len(name) > 2 {
				single++
			}
		}
	}
	for _, child := range c.Commands {
		s, d := child.countLongFlags()
		single, double = single+s, double+d
	}
	return single, double
}

// oneLine keeps a program's text from adding lines to its catalog.
func oneLine(text string) string { return strings.Join(strings.Fields(plainText(clip(text))), " ") }
