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
		effect, known := c.guess(verbAbove)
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

// guess classes a command by its name and by the verb that opens its
// description. Where they differ the graver counts, except that a description
// alone cannot make a read of a name that promises something else.
func (c *Command) guess(verbAbove *action.Effect) (effect action.Effect, known bool) {
	if c.Name == "help" {
		return action.Read, true
	}
	effect, known = verb.Effect(c.Name)
	if verbAbove != nil && (!known || *verbAbove == action.Irreversible) {
		effect, known = *verbAbove, true // "delete cluster", "get pods"
	}
	if slices.ContainsFunc(c.Aliases, verb.Irreversible) {
		return action.Irreversible, true
	}
	described, ok := describedEffect(c.Summary)
	switch {
	case ok && known:
		return effect.Graver(described), true
	case ok:
		return described, true
	default:
		return effect, known
	}
}

// describedEffect reads the verbs in command position: the first word, and
// those joined to it, as in "Stop and remove containers".
func describedEffect(summary string) (effect action.Effect, known bool) {
	effect = action.Read
	words := verb.Split(summary)
	for i, word := range words {
		if word == "irreversibly" || word == "irreversible" || word == "irrevocably" {
			return action.Irreversible, true
		}
		opens := i == 0 || i == 1 && strings.HasSuffix(words[0], "ly")
		joined := i > 0 && (words[i-1] == "and" || words[i-1] == "or" || words[i-1] == "then")
		// In "List invoices and refunds" the last word is a noun.
		joined = joined && strings.HasSuffix(word, "s") == strings.HasSuffix(words[0], "s")
		if e, ok := wordEffect(word); ok && (opens || joined && e != action.Read) {
			effect, known = effect.Graver(e), true
		}
	}
	return effect, known
}

func wordEffect(word string) (action.Effect, bool) {
	for _, stem := range []string{word, strings.TrimSuffix(word, "s"), strings.TrimSuffix(word, "es")} {
		if stem == "display" || stem == "output" || stem == "return" {
			return action.Read, true
		}
		if stem == "check" || stem == "download" || stem == "fetch" {
			break // these also open "Check out a branch" and "Fetch and run"
		}
		if effect, ok := verb.Effect(stem); ok {
			return effect, true
		}
	}
	return action.Remote, false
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

// effect is the least that a call with this flag does: "list --purge" is no read.
func (f Flag) effect(name string) action.Effect {
	words := verb.Split(name)
	switch {
	case f.Stated != nil:
		return *f.Stated
	case f.Value != NoValue || len(words) == 0 || words[0] == "rm":
		return action.Read
	case verb.Irreversible(words[0]):
		return action.Irreversible
	case slices.Contains([]string{"fix", "apply", "repair", "reset", "clear", "rotate"}, words[0]):
		return action.Remote
	default:
		return action.Read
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
